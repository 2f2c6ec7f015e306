#include "support/checks.hpp"

#include <fusefit/detail/util/escape.hpp>

#include <numeric>

namespace {

/// Within three and a half of their statistical errors.
void check_unit_pulls(const ff::toy_results& study, const ff::parameter& p) {
  const auto count = static_cast<double>(study.size());
  INFO(p.name() << '\n' << study);
  CHECK_THAT(study.pull(p).mean, near(0, 3.5 / std::sqrt(count)));
  CHECK_THAT(study.pull(p).width, near(1, 3.5 / std::sqrt(2 * count)));
  CHECK_THAT(study.coverage(p), near(0.6827, 3.5 * std::sqrt(0.6827 * 0.3173 / count)));
}

/// The model of tests/stored/toys-1.txt.
struct small_study {
  ff::observable x{"x", -10, 10};
  ff::parameter n{"=n, \"all\"", 50, {.min = 0}};
  ff::parameter mean{"mean", 0.5};
  ff::extended_pdf model = n * ff::gaussian(x, mean, 1.0);
};

/// A study of `model(first)` resumes its own file, and one of `model(second)` is refused it.
void check_told_apart(const std::function<ff::any_model(double)>& model, double first, double second) {
  const scratch_folder folder;
  const ff::toy_options options{.toys = 1, .events = 20, .checkpoint = folder / "toys.txt"};
  const std::string written = ff::toy_study(model(first), options).to_csv();
  CHECK(ff::toy_study(model(first), options).to_csv() == written);
  CHECK_REFUSED(data_error, ff::toy_study(model(second), options), "another model");
}

} // namespace

TEST_CASE("2,000 toys of 10,000 events have unit pulls", "[slow]") {
  const reference::model mass{"mass"};
  const ff::toy_results first = ff::toy_study(mass.pdf(), {.toys = 2000, .seed = 1, .events = 10'000});
  CHECK(first.failed() == 0);
  for (const ff::parameter& p : first.parameters()) check_unit_pulls(first, p);

  const reference::model eta{"etaprime21"};
  const reference::model fitted{"etaprime21", reference::purpose::fit};
  const ff::toy_results second = ff::toy_study(eta.pdf(), {.toys = 2000, .seed = 1, .fit_model = fitted.pdf()});
  CHECK(second.failed() < 40);
  check_unit_pulls(second, eta["n_sig"]);
}

TEST_CASE("a toy depends on the seed and its number alone", "[threads]") {
  const small_study small;
  const ff::toy_results one = ff::toy_study(small.model, {.toys = 1000, .seed = 7, .threads = 1});
  CHECK(ff::toy_study(small.model, {.toys = 1000, .seed = 7, .threads = 3}).to_csv() == one.to_csv());
  CHECK(one.to_csv().starts_with(ff::toy_study(small.model, {.toys = 10, .seed = 7}).to_csv()));
  CHECK(ff::toy_study(small.model, {.toys = 1, .seed = 8}).toys()[0].nll != one.toys()[0].nll);
  const ff::toy again = ff::run_toy(small.model, {.seed = 7}, 613);
  CHECK(again.result.values() == one.toys()[613].values);
  CHECK_THAT(again.result[small.n].value, near(static_cast<double>(again.data.size()), 1e-3));
  check_unit_pulls(one, small.mean);
  CHECK(one.to_csv().starts_with(
      "toy,events,status,nll,\"'=n, \"\"all\"\"\",\"'=n, \"\"all\"\"_error\",mean,mean_error\n0,"));
}

TEST_CASE("empty toys are counted as failures") {
  const small_study small;
  std::ostringstream bar;
  const ff::toy_results study =
      ff::toy_study(small.model, {.toys = 200, .seed = 1, .at = {{small.n, 1}}, .progress = &bar});
  const auto empty = static_cast<std::size_t>(std::ranges::count(study.toys(), 0U, &ff::toy_record::events));
  CHECK_THAT(static_cast<double>(empty), near(200 / std::exp(1), 25));
  CHECK(study.failed() == empty);
  CHECK(study.pulls(small.mean).size() == 200 - empty);
  CHECK(bar.str().ends_with("200/200 toys, " + std::to_string(empty) + " failed\n"));
  CHECK(ff::toy_study(ff::gaussian(small.x, small.mean, 1), {.toys = 3, .events = 0}).failed() == 3);
}

TEST_CASE("a wrong model shows its bias, and constraints are drawn anew") {
  const small_study small;
  const ff::parameter offset{"offset", 0.2};
  const ff::toy_results biased =
      ff::toy_study(small.model, {.toys = 300, .seed = 2, .fit_model = ff::gaussian(small.x, small.mean + 0.3, 1)});
  CHECK_THAT(biased.bias(small.mean).mean, near(-0.3, 0.03));

  const ff::toy_results study =
      ff::toy_study(ff::gaussian(small.x, small.mean + offset, 1),
                    {.toys = 500, .seed = 2, .events = 100, .constraints = {ff::constraint(offset, 9, 0.3)}});
  check_unit_pulls(study, small.mean);
  CHECK_THAT(study.bias(small.mean).width, near(std::hypot(0.1, 0.3), 0.035));
  CHECK_REFUSED(usage_error, biased.pull(offset), "'offset' was not fitted");
}

TEST_CASE("a study resumes from a file that was cut anywhere") {
  const small_study small;
  const scratch_folder folder;
  const ff::toy_options options{.toys = 12, .seed = 3, .checkpoint = folder / "toys.txt"};
  const std::string expected = ff::toy_study(small.model, {.toys = 12, .seed = 3}).to_csv();
  CHECK(ff::toy_study(small.model, options).to_csv() == expected);
  const std::string whole = contents_of(options.checkpoint);
  for (std::size_t length = 0; length <= whole.size(); length += whole.size() - length > 1500 ? 997 : 97) {
    ff::detail::write_file(options.checkpoint, whole.substr(0, length));
    CHECK(ff::toy_study(small.model, options).to_csv() == expected);
    CHECK(contents_of(options.checkpoint).size() == whole.size()); // no toy is lost or repeated
  }

  ff::toy_options other = options;
  other.seed = 4;
  CHECK_REFUSED(data_error, ff::toy_study(small.model, other), "another seed");
  CHECK_REFUSED(data_error, ff::toy_study(small.n * ff::gaussian(small.x, small.mean, 1.01), options),
                "another model");
  CHECK_REFUSED(data_error, ff::toy_study(small.n * ff::breit_wigner(small.x, small.mean, 1.0), options),
                "another model");
  std::string damaged = whole;
  damaged[whole.size() - 30] ^= 1;
  ff::detail::write_file(options.checkpoint, damaged);
  CHECK_REFUSED(data_error, ff::toy_study(small.model, options),
                "line " + std::to_string(std::ranges::count(whole, '\n')) + " is damaged");
  ff::detail::write_file(options.checkpoint, "my thesis\n");
  CHECK_REFUSED(data_error, ff::toy_study(small.model, options), "not a file of toys");
  CHECK(contents_of(options.checkpoint) == "my thesis\n");
}

TEST_CASE("a file is refused for a model that differs only in one bin") {
  const ff::observable m{"m", 5, 7};
  const auto beside_peak = [&](const ff::pdf& shape) {
    return ff::mix(ff::parameter{"f", 0.5}, ff::gaussian(m, 6, 0.1), shape);
  };
  const auto tall_bin = [&](double place) {
    numbers contents(200, 1);
    contents[static_cast<std::size_t>(place)] = 50;
    return ff::histogram(m, contents);
  };
  for (const double place : {0, 97, 103, 195})
    check_told_apart([&](double at) { return beside_peak(tall_bin(at)); }, place, place + 4);
  check_told_apart([&](double lo) { return beside_peak(ff::histogram(m, {5, lo, lo + 0.001, 7}, {0, 1, 0})); }, 6,
                   6.00001);
}

TEST_CASE("a file is refused for a model that differs only in a narrow feature") {
  const ff::observable m{"m", 5, 7};
  const ff::observable t{"t", 0, 1};
  const ff::parameter f{"f", 0.5, {.min = 0, .max = 1}};
  const auto on_flat = [&](const ff::pdf& peak) { return ff::mix(f, peak, ff::uniform(m)); };
  check_told_apart([&](double width) { return on_flat(ff::gaussian(m, 5.3, width)); }, 0.002, 0.0012);
  check_told_apart(
      [&](double at) { return on_flat(ff::shape(m, [=](auto x) { return 1 + exp(-square((x - at) / 1e-5)); })); },
      5.3, 5.3001);
  check_told_apart(
      [&](double at) { return on_flat(ff::shape(m, [=](auto x) { return select(abs(x - at) < 1e-4, 9, 1); })); },
      5.3, 5.301);
  check_told_apart([&](double at) { return on_flat(ff::gaussian(m, at, 1e-4)) * ff::exponential(m, -1); }, 5.3,
                   5.3 + 1e-6);
  check_told_apart(
      [&](double at) {
        return ff::mix(select(abs(t - at) < 1e-3, 0.1, f), ff::gaussian(m, 6, 0.1), ff::uniform(m)) *
               ff::uniform(t);
      },
      0.5, 0.503);
}

TEST_CASE("a file is refused for a model that differs only away from the true values") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0, {.min = -0.5}};
  check_told_apart(
      [&](double power) { return ff::shape(x, [=](auto u, auto b) { return 1 + b * pow(u, power); }, a); }, 1, 2);
  check_told_apart([&](double scale) { return ff::mix(scale * a, ff::gaussian(x, 0.5, 0.3), ff::uniform(x)); }, 1,
                   2);
}

TEST_CASE("a file is resumed by the same densities, however they are written") {
  const ff::parameter width{"width", 0.01, {.min = 0}};
  const ff::parameter end{"end", 0.9, {.fixed = true}};
  const ff::observable x{"x", 0, 1};
  const auto bell = [](auto u, auto w) { return exp(-u * u / (2 * w * w) + 0.3 * u / (w * w)); };
  const auto arc = [](auto u, auto e) { return u * sqrt(max((e - u) * (e + u), 0)); };
  const auto built_in = ff::mix(0.3, ff::gaussian(x, 0.3, width), 0.3, ff::argus(x, end, 0), ff::uniform(x));
  const auto by_hand = ff::mix(0.3, ff::shape(x, bell, width), 0.3, ff::shape(x, arc, end),
                               ff::shape(x, [](auto u) { return 3 + 0 * u; }));
  const scratch_folder folder;
  const ff::toy_options options{.toys = 2, .events = 50, .checkpoint = folder / "toys.txt"};
  const std::string written = ff::toy_study(built_in, options).to_csv();
  CHECK(ff::toy_study(by_hand, options).to_csv() == written);
}

TEST_CASE("toys run on a user's backend, whatever its name") {
  std::size_t engines = 0;
  const ff::backend own{"cpu:2", [&] { return ++engines, ff::backend{"cpu:1"}.make_engine(); }};
  CHECK(ff::toy_study(small_study{}.model, {.toys = 2, .runs_on = own}).failed() == 0);
  CHECK(engines > 0);
}

TEST_CASE("files of every format version open, and are resumed as they are") {
  const small_study small;
  const scratch_folder folder;
  for (const std::string name : {"toys-1.txt", "toys-2.txt", "toys-3.txt"}) {
    INFO(name);
    std::filesystem::copy_file(reference::file("../stored/" + name), folder / name);
    const std::string stored = contents_of(folder / name);
    const ff::toy_options options{.toys = 3, .seed = 3, .checkpoint = folder / name};
    const ff::toy_results study = ff::toy_study(small.model, options);
    // No fit gives these round numbers, so they have come from the file.
    CHECK(study.toys()[1].values == numbers{48, 0.25});
    CHECK(study.toys()[1].errors == numbers{7, 0.125});
    CHECK(study.toys()[0].status == ff::fit_status::stalled);
    CHECK(study.toys()[2].valid());
    CHECK(contents_of(folder / name).starts_with(stored + "2 "));
    CHECK(ff::toy_study(small.model, options).to_csv() == study.to_csv());
    CHECK_REFUSED(data_error, ff::toy_study(small.n * ff::gaussian(small.x, small.mean, 1.01), options),
                  "another model");

    ff::detail::write_file(folder / name, "fusefit-toys 4" + stored.substr(stored.find('\n')));
    CHECK_REFUSED(data_error, ff::toy_study(small.model, options), "a later release");
  }
}

TEST_CASE("a checkpoint knows its study by its declaration, and else by its numbers") {
  const small_study small;
  const scratch_folder folder;
  const ff::toy_options options{.toys = 2, .seed = 3, .checkpoint = folder / "toys"};
  const std::string stored = contents_of(reference::file("../stored/toys-3.txt"));
  const auto resume = [&](const ff::any_model& model, const std::string& text) {
    ff::detail::write_file(options.checkpoint, text);
    return ff::toy_study(model, options).toys()[1].values;
  };
  const auto rewritten =
      small.n * ff::shape(small.x, [](auto x, auto mean) { return exp(-square(x - mean) / 2); }, small.mean);
  CHECK(resume(rewritten, stored) == numbers{48, 0.25});

  // As if a later release had lowered the model to other parts.
  std::string other_numbers = stored;
  other_numbers.insert(other_numbers.find("\nsizes"), " 1");
  CHECK(resume(small.model, other_numbers) == numbers{48, 0.25});
  CHECK_REFUSED(data_error, resume(rewritten, other_numbers), "another model");
  CHECK_REFUSED(data_error, resume(small.n * ff::gaussian(small.x, small.mean, 2.0), stored),
                "gaussian(x, mean, 1)\", and those of this study", "gaussian(x, mean, 2)");
}

TEST_CASE("sWeights add up to each yield, and to 1 for each event") {
  const reference::model eta{"etaprime21", reference::purpose::fit};
  const ff::dataset data = eta.data();
  const ff::fit_result result = ff::fit(eta.pdf(), data);
  const ff::sweight_table table = ff::sweights(eta.pdf(), data, result);
  REQUIRE(table.yields().size() == 5);
  numbers sums(data.size());
  for (const ff::parameter& yield : table.yields()) {
    CHECK_THAT(std::accumulate(table[yield].begin(), table[yield].end(), 0.0),
               near(result[yield].value, 1e-5 * result[yield].error));
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += table[yield][i];
  }
  CHECK_THAT(std::ranges::min(sums), near(1, 1e-10));
  CHECK_THAT(std::ranges::max(sums), near(1, 1e-10));
  CHECK_REFUSED(usage_error, table[eta["m0"]], "'m0' is not one of the yields");
  CHECK_REFUSED(usage_error,
                ff::sweights(eta.pdf(), data, ff::fit(eta.pdf(), data, {.fixed = {{eta["n_sig"], 800}}})),
                "none fixed");
}

TEST_CASE("sWeights of two boxes have their closed form") {
  // With the signal in the left half only, an event on the right counts against it.
  const ff::observable x{"x", 0, 2};
  const ff::parameter n_sig{"n_sig", 1};
  const auto model =
      ff::named("signal", n_sig * ff::histogram(x, {1, 0})) + ff::parameter{"n_bkg", 1} * ff::uniform(x);
  const ff::dataset data = events(x, {0.1, 0.2, 0.3, 1.5});
  const numbers weights = ff::sweights(model, data, ff::fit(model, data))[n_sig];
  CHECK_THAT(weights[0], near(1, 1e-9));
  CHECK_THAT(weights[3], near(-1, 1e-9));
}
