// Significances, CLs limits and Feldman-Cousins intervals.
#include "support/checks.hpp"
#include "support/counting.hpp"

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/searches/detail/asimov_events.hpp>
#include <fusefit/searches/detail/toy_fitter.hpp>

#include <sstream>

namespace {

struct counted_case {
  int seen;
  double background;
  double observed;
  std::array<double, 5> expected;
  double exact;
};

/// From pyhf and closed forms.
constexpr std::array counted_cases{
    counted_case{2, 10, 3.2879, {3.7045, 5.153, 7.5393, 11.262, 16.385}, 3.5519},
    counted_case{7, 3.2, 9.2385, {2.2669, 3.2298, 4.8878, 7.616, 11.579}, 9.9804},
    counted_case{230, 200, 56.042, {15.245, 20.639, 29.013, 41.086, 56.252}, 56.692}};

bool has_note(const ff::search_report& report, const std::string& part) {
  return std::ranges::any_of(report.notes, [&](const std::string& note) { return has(note, part); });
}

/// A Gaussian measurement of a signal plus a background, which another has measured. Every formula is exact here.
struct gaussian_measurement {
  double unit = 1;
  ff::parameter signal{"signal", 3 * unit}, background{"background", 0};

  /// The signal's error is the unit.
  [[nodiscard]] ff::likelihood with(double excess) const {
    return ff::constraint(signal + background, (10 + excess) * unit, 0.6 * unit) +
           ff::likelihood{ff::constraint(background, 10 * unit, 0.8 * unit)};
  }
};

struct narrow_bump {
  ff::observable m{"m", 0, 10};
  ff::parameter mass{"mass", 5, {.fixed = true}}, s{"s", 0}, b{"b", 1000, {.min = 0}}, slope{"slope", -0.2};
  double width = 0.2;
  ff::extended_pdf model = s * ff::gaussian(m, mass, width) + b * ff::exponential(m, slope);
};

} // namespace

TEST_CASE("asymptotic limits of counting experiments, binned and not", "[backend]") {
  for (const auto& [seen, background, observed, expected, exact] : counted_cases) {
    const counting::experiment count{background};
    for (const ff::likelihood& like : {count.binned(seen), count.unbinned(static_cast<std::size_t>(seen))}) {
      const ff::cls_result limit = ff::cls_limit(like, count.signal);
      INFO(limit);
      CHECK(limit.valid);
      CHECK_THAT(limit.observed.value, close_to(observed, 5e-5));
      for (std::size_t i = 0; i < 5; ++i) CHECK_THAT(limit.expected[i].value, close_to(expected[i], 5e-5));
      CHECK(has_note(limit, "too few events") == (background < 20));
      if (background == 10) CHECK(has_note(limit, "about 10 "));
    }
  }
}

TEST_CASE("a discovery is one-sided, and a deficit has a negative significance") {
  counting::experiment count{200};
  const auto root = [](double n) { return std::sqrt(2 * (n * std::log(n / 200) - n + 200)); };
  const ff::discovery_test excess = ff::discovery(count.binned(230), count.signal, {.signal = 50});
  CHECK_THAT(excess.p_value.value, near(0.01916, 1e-5));
  CHECK_THAT(excess.best, near(30, 1e-3));
  CHECK_THAT(excess.expected, near(root(250), 1e-6));
  CHECK(excess.notes.empty());
  CHECK_THAT(ff::discovery(count.unbinned(170), count.signal).significance, near(-root(170), 1e-6));
  CHECK_THAT(ff::discovery(count.binned(1000), count.signal).significance, near(root(1000), 1e-6));
  CHECK(
      has_note(ff::discovery(counting::experiment{3, count.signal}.binned(0), count.signal), "no negative signal"));
  CHECK(ff::discovery(counting::experiment{0, count.signal}.binned(2), count.signal).significance == infinity);
  count.signal = ff::parameter{"signal", 1, {.min = 0}};
  CHECK(ff::discovery(count.binned(170), count.signal).p_value.value == 0.5);
}

TEST_CASE("a Gaussian measurement has the closed-form limit, in any unit") {
  for (const double unit : {1.0, 1e-30, 1e20})
    for (const double excess : {-4.0, -0.5, 1.0, 30.0}) {
      const gaussian_measurement g{unit};
      const ff::cls_result limit = ff::cls_limit(g.with(excess), g.signal);
      INFO(limit);
      CHECK(limit.notes.empty());
      const double exact = counting::last_where(
          [&](double s) { return normal_below(excess - s) > 0.05 * normal_below(excess); }, 0, 50);
      CHECK_THAT(limit.observed.value / unit, close_to(exact, 1e-5));
      CHECK_THAT(limit.expected[2].value / unit, near(1.959964, 1e-5));
      CHECK_THAT(ff::discovery(g.with(excess), g.signal).significance, near(excess, 1e-5));
    }
}

TEST_CASE("toys draw the constraints again") {
  const gaussian_measurement g;
  const ff::discovery_test found = ff::discovery(g.with(1.5), g.signal, {.toys = 3000});
  CHECK_THAT(found.p_value.value, near(normal_below(-1.5), 3 * found.p_value.error));
  CHECK_THAT(found.p_value.error, near(std::sqrt(0.0668 * 0.9332 / 3000), 5e-4));
  CHECK(found.toys == 6000);
  CHECK(found.failed == 0);
}

TEST_CASE("the Asimov sample of events is that of very fine bins, even for a needle") {
  for (const double width : {0.2, 1e-5}) {
    const narrow_bump bump{.width = width};
    const ff::dataset data = ff::generate(bump.model, {.seed = 3});
    numbers edges;
    for (int i = 0; i <= 400; ++i) edges.push_back(i / 40.0);
    for (int i = -400; i < 400; ++i) edges.push_back(5 + (i + 0.37) * width / 50);
    std::ranges::sort(edges);
    const ff::cls_result events = ff::cls_limit(ff::likelihood{bump.model, data}, bump.s);
    const ff::cls_result bins = ff::cls_limit(ff::binned_likelihood(bump.model, {{{bump.m, edges}}, data}), bump.s);
    for (std::size_t i = 0; i < 5; ++i)
      CHECK_THAT(events.expected[i].value, close_to(bins.expected[i].value, 2e-4));
    CHECK(has_note(events, "too few events") == (width < 0.1));
  }
}

TEST_CASE("Asimov samples in several observables, with categories and conditions, give back their point") {
  const ff::observable x{"x", 0, 4}, y{"y", -1, 1}, e{"e", 0.1, 0.3};
  const ff::category tag{"tag", {{"minus", -1}, {"plus", 1}}};
  const ff::parameter f{"f", 0.2}, k{"k", -0.5}, a{"a", 0.3};
  const ff::dataset conditions = ff::generate(ff::uniform(e), {.events = 400});
  const ff::dataset sample = ff::generate(ff::uniform(x) * ff::uniform(y), {.events = 2000});
  const ff::pdf plane = ff::mix(f, ff::gaussian(x, 2.0, 0.1) * ff::gaussian(y, 0.0, 0.2),
                                ff::exponential(x, k) * ff::polynomial(y, a));
  for (const ff::pdf& model :
       {plane, ff::normalised_on(sample, plane),
        ff::pdf{ff::mix(f, ff::gaussian(x, 2.0, e), ff::exponential(x, k)) * ff::asymmetry(tag, a)}}) {
    INFO(model);
    const ff::any_model whole{model};
    const ff::dataset data = ff::generate(model, {.events = 400, .conditions = conditions});
    const ff::dataset asimov = ff::detail::asimov_events{*whole.tree(), data, {whole.parameters(), {}}}.events();
    CHECK_THAT(asimov.sum_of_weights(), close_to(400, 1e-7));
    const ff::likelihood like{model, asimov};
    CHECK(like.gradient(like.start()).cwiseAbs().maxCoeff() < 1e-4);
  }
}

TEST_CASE("toys approach the exact CLs limits", "[slow]") {
  for (const auto& [seen, background, observed, expected, exact] : counted_cases) {
    const counting::experiment count{background};
    // Two events where ten are expected are rare, so few toys reach them.
    const ff::search_options options =
        seen == 2 ? ff::search_options{.toys = 200'000, .values = {2.5, 4.5}} : ff::search_options{.toys = 20'000};
    const ff::cls_result limit = ff::cls_limit(count.binned(seen), count.signal, options);
    INFO(limit);
    CHECK(limit.failed == 0);
    CHECK_THAT(limit.observed.value, near(exact, 3 * limit.observed.error));
    CHECK(limit.observed.error < (seen == 2 ? 0.1 : 0.015) * exact);
    if (seen != 2)
      CHECK_THAT(limit.expected[2].value, near(counting::exact_cls_limit(static_cast<int>(background), background),
                                               3 * limit.expected[2].error));
  }
}

TEST_CASE("Feldman and Cousins' intervals from toys are those of exact sums", "[slow]") {
  const auto check_ends = [](const ff::unified_interval& found, const std::function<double(double)>& p_value) {
    numbers accepted;
    for (int step = 0; step < 4000; ++step)
      if (p_value(step / 200.0) > 0.05) accepted.push_back(step / 200.0);
    INFO(found);
    CHECK(found.valid);
    CHECK_THAT(found.lower.value, near(accepted.front(), 0.005 + 3 * found.lower.error));
    CHECK_THAT(found.upper.value, near(accepted.back(), 0.005 + 3 * found.upper.error));
    CHECK(found.upper.error < 0.02 * found.upper.value);
  };
  for (const auto& test : {std::pair{0, 0.0}, {3, 0.5}, {0, 3.0}, {10, 3.0}}) {
    const counting::experiment count{test.second};
    check_ends(ff::feldman_cousins(count.binned(test.first), count.signal),
               [&](double signal) { return counting::unified_p_value(test.first, signal, test.second); });
  }
  const gaussian_measurement g;
  for (const double excess : {-1.0, 3.0})
    check_ends(ff::feldman_cousins(g.with(excess), g.signal, {.toys = 10'000}), [&](double signal) {
      const double statistic = std::pow(excess - signal, 2) - std::pow(std::min(excess, 0.0), 2);
      const double root = std::sqrt(statistic);
      return normal_below(-root) +
             normal_below(root <= signal ? -root : -(statistic + signal * signal) / (2 * signal));
    });
}

TEST_CASE("limits and intervals from toys cover, with little background and with much", "[slow]") {
  constexpr std::size_t toys = 2000;
  for (const auto& [background, truth] : {std::pair{0.5, 3.5}, {3.0, 6.0}, {100.0, 25.0}}) {
    const counting::experiment count{background};
    const auto limit_covers = [&, signal = truth](int seen) {
      return ff::cls_limit(count.binned(seen), count.signal, {.toys = toys}).observed.value >= signal;
    };
    const auto interval_of = [&](int seen) {
      return ff::feldman_cousins(count.binned(seen), count.signal, {.toys = toys});
    };
    // All three ends rise with the count, so those that cover lie between two counts.
    const auto first_count = [](const std::function<bool(int)>& holds, int lo, int hi) {
      while (lo < hi)
        if (const int middle = (lo + hi) / 2; holds(middle))
          hi = middle;
        else
          lo = middle + 1;
      return lo;
    };
    const double mean = background + truth;
    const auto count_at = [&](double sigmas) {
      return std::max(0, static_cast<int>(mean + sigmas * std::sqrt(mean)));
    };
    const int of_limit = first_count(limit_covers, count_at(-2.5), count_at(-1));
    const int lowest = first_count([&, signal = truth](int n) { return interval_of(n).upper.value >= signal; },
                                   count_at(-2.5), count_at(-1));
    const int too_high = first_count([&, signal = truth](int n) { return interval_of(n).lower.value > signal; },
                                     count_at(1.5), count_at(3));
    const double noise = 2 * std::sqrt(0.05 * 0.95 / toys);
    INFO(background << ": " << of_limit << ", " << lowest << " to " << too_high);
    CHECK(1 - counting::at_most(of_limit - 1, mean) > 0.95 - noise);
    CHECK(counting::at_most(too_high - 1, mean) - counting::at_most(lowest - 1, mean) > 0.95 - noise);
    CHECK(counting::at_most(too_high - 1, mean) - counting::at_most(lowest - 1, mean) < 0.99);
  }
}

TEST_CASE("toys of an unbinned model with nuisance parameters agree with the formulae", "[slow]") {
  const narrow_bump bump;
  const ff::likelihood like{bump.model, ff::generate(bump.model, {.seed = 2, .at = {{bump.s, 10}}})};
  const ff::cls_result formulae = ff::cls_limit(like, bump.s);
  const ff::cls_result toys = ff::cls_limit(like, bump.s, {.toys = 1500});
  INFO(toys);
  CHECK(toys.failed == 0);
  CHECK_THAT(toys.observed.value, near(formulae.observed.value, 3 * toys.observed.error));
  CHECK_THAT(toys.expected[2].value, near(formulae.expected[2].value, 3 * toys.expected[2].error));
}

TEST_CASE("the global p-value of independent bins is that of so many trials", "[slow]") {
  const ff::observable x{"x", 0, 20};
  const ff::parameter s{"s", 0}, place{"place", 0.5};
  const auto model = s * ff::gaussian(x, place, 0.01) + 2e5 * ff::uniform(x);
  numbers counts(20, 1e4);
  counts[7] += 280;
  numbers places;
  for (int i = 0; i < 20; ++i) places.push_back(i + 0.5);
  const ff::likelihood like = ff::binned_likelihood(model, {{{x, 20}}, counts});
  const ff::discovery_curve formulae = ff::discovery_scan(like, s, place, places);
  REQUIRE(formulae.best == 7);
  const double exact = 1 - std::pow(1 - formulae.local[7].p_value.value, 20);
  CHECK_THAT(formulae.global_p_value.value, near(exact, 0.1 * exact));
  const ff::discovery_curve toys = ff::discovery_scan(like, s, place, places, {.toys = 3000});
  CHECK_THAT(toys.global_p_value.value, near(exact, 3 * toys.global_p_value.error));
}

TEST_CASE("a lone event on almost no background is not extrapolated as if it were many") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter s{"s", 0, {.min = 0}}, mass{"mass", 5};
  numbers masses;
  for (int i = 0; i <= 40; ++i) masses.push_back(1 + i / 5.0);
  const ff::likelihood like{s * ff::gaussian(x, mass, 0.1) + 0.05 * ff::uniform(x), events(x, {5})};
  const ff::discovery_curve scan = ff::discovery_scan(like, s, mass, masses);
  CHECK(scan.global_p_value.value > 20 * scan.local[scan.best].p_value.value);
  CHECK(has_note(scan, "too few events"));
}

TEST_CASE("the global p-value of a fine scan is extrapolated to that of many toys", "[slow]") {
  const narrow_bump bump{.width = 0.4};
  const ff::likelihood like = ff::binned_likelihood(
      bump.model, {{{bump.m, 40}}, ff::generate(bump.model, {.seed = 2, .at = {{bump.s, 35}}})});
  numbers masses;
  for (int i = 0; i <= 30; ++i) masses.push_back(2 + i / 5.0);
  const ff::discovery_curve few = ff::discovery_scan(like, bump.s, bump.mass, masses);
  const ff::discovery_curve many = ff::discovery_scan(like, bump.s, bump.mass, masses, {.toys = 2000, .seed = 1});
  INFO(few << many);
  CHECK(few.global_p_value.value > 3 * few.local[few.best].p_value.value);
  CHECK(few.global_p_value.value < 0.15);
  CHECK_THAT(few.global_p_value.value,
             near(many.global_p_value.value, 3 * std::hypot(few.global_p_value.error, many.global_p_value.error)));
}

TEST_CASE("a search's toys depend on neither the threads nor a kill", "[threads]") {
  const narrow_bump bump{.b = {"b", 60, {.min = 0}}};
  const ff::likelihood like =
      ff::likelihood{bump.model, ff::generate(bump.model, {.seed = 1})} + ff::constraint::poisson(2 * bump.b, 115);
  const scratch_folder folder;
  ff::search_options options{.toys = 60, .seed = 4, .values = {3, 12}, .threads = 1};
  const auto statistics = [&] {
    numbers all;
    for (const ff::cls_point& point : ff::cls_limit(like, bump.s, options).points)
      for (const numbers& toys : {point.null_toys, point.alternative_toys}) ff::detail::append(all, toys);
    return all;
  };
  const numbers expected = statistics();
  std::ostringstream bar;
  options.threads = 3;
  options.checkpoint = folder / "search.txt";
  options.progress = &bar;
  CHECK(statistics() == expected);
  CHECK(has(bar.str(), "60/60 toys with s = 12, 0 failed\n"));
  const std::string whole = contents_of(options.checkpoint);
  std::filesystem::resize_file(options.checkpoint, whole.size() / 2);
  CHECK(statistics() == expected);
  CHECK(contents_of(options.checkpoint) == whole);

  CHECK_REFUSED(data_error, ff::cls_limit(like + ff::constraint(bump.slope, 0, 1), bump.s, options),
                "another model");
  ff::detail::write_file(options.checkpoint, whole + "1f 3 0.5 0\n");
  CHECK_REFUSED(data_error, statistics(), "line 184 is damaged");
  options.seed = 5;
  CHECK_REFUSED(data_error, statistics(), "another seed");
}

TEST_CASE("a stored file of a search's toys is resumed, and its failed toys count against a discovery") {
  const ff::observable x{"x", 0, 2};
  const ff::parameter s{"s", 0}, b{"b", 4, {.min = 0}};
  const auto model = s * ff::histogram(x, {1, 0}) + b * ff::uniform(x);
  const ff::likelihood like = ff::binned_likelihood(model, {{{x, 2}}, {6, 1}}) +
                              ff::likelihood{model, events(x, {0.5, 1.5})} + ff::constraint::poisson(b, 3);
  const scratch_folder folder;
  // Its four toys have made-up statistics: two small ones, a large one and a failure.
  std::filesystem::copy_file(reference::file("../stored/search-1.txt"), folder / "search.txt");
  const ff::discovery_test found =
      ff::discovery(like, s, {.toys = 4, .seed = 7, .checkpoint = folder / "search.txt"});
  CHECK(found.test.null_toys[1] == 0.25);
  CHECK(found.p_value.value == 0.5);
  CHECK(found.failed == 1);
  CHECK(has(found.summary(), "4 toys, of which 1 failed"));
}

TEST_CASE("a search refuses what it cannot answer, and says what it doubts") {
  const counting::experiment count{50};
  const ff::likelihood like = count.binned(55);
  CHECK_REFUSED(usage_error, ff::cls_limit(like, count.signal, {.confidence = 95}), "between 0.5 and 1");
  CHECK_REFUSED(usage_error, ff::cls_limit(like, count.signal, {.values = {-1}}), "lies outside");
  CHECK_REFUSED(usage_error, ff::discovery(like, ff::parameter{"other", 0}), "not part of this model");
  CHECK_REFUSED(usage_error, ff::feldman_cousins(like, count.signal, {.toys = 20}), "too few");
  const ff::dataset weighted = events(count.x, {0.5}).with_weights(numbers{2});
  CHECK_REFUSED(usage_error,
                ff::discovery(ff::likelihood{count.signal * ff::uniform(count.x), weighted}, count.signal),
                "weights");
  const counting::experiment floored{50, {"signal", 2, {.min = 1}}};
  CHECK_REFUSED(usage_error, ff::cls_limit(floored.binned(55), floored.signal), "cannot fall below 1");

  const counting::experiment capped{50, {"signal", 2, {.max = 10}}};
  for (const std::size_t toys : {0U, 200U}) {
    const ff::cls_result limit = ff::cls_limit(capped.binned(55), capped.signal, {.toys = toys});
    CHECK(!limit.valid);
    CHECK(std::isnan(limit.observed.value));
    CHECK(has(limit.summary(), "INVALID"));
  }
  CHECK(has_note(ff::discovery(count.binned(100), count.signal, {.toys = 100}), "lower bound"));

  const narrow_bump bump{.mass = {"mass", 5, {.min = 1, .max = 9}}, .s = {"s", 20}};
  const ff::likelihood free_mass{bump.model, ff::generate(bump.model, {.seed = 1})};
  const ff::discovery_test found = ff::discovery(free_mass, bump.s);
  CHECK(!found.valid);
  CHECK(has_note(found, "'mass' has no meaning"));
  CHECK(!ff::discovery(free_mass + ff::constraint(bump.mass, 5, 2), bump.s).valid);
  CHECK(ff::discovery(free_mass + ff::constraint(bump.mass, 5, 0.05), bump.s).valid);
  CHECK_REFUSED(usage_error, ff::limit_scan(free_mass, bump.s, bump.mass, {5, 4}), "must rise");
}

TEST_CASE("a signal that is no straight line in its strength") {
  const ff::observable x{"x", 0, 1};
  const auto counted = [&](const ff::expression& mean, double seen) {
    return ff::binned_likelihood(mean * ff::uniform(x), {{{x, 1}}, numbers{seen}});
  };
  const ff::parameter g{"g", 0, {.min = 0}};
  CHECK_THAT(ff::discovery(counted(pow(g, 4) + 200, 230), g).p_value.value, near(0.01916, 1e-5));
  CHECK_THAT(std::pow(ff::cls_limit(counted(pow(g, 4) + 200, 230), g).observed.value, 4), near(56.042, 2e-3));
  const ff::measurement p_value = ff::discovery(counted(pow(g, 4) + 100, 120), g, {.toys = 1000}).p_value;
  CHECK_THAT(p_value.value, near(1 - counting::at_most(119, 100), 3 * p_value.error));
  // The interference cancels the signal at g = 4.
  CHECK(has_note(ff::cls_limit(counted(10 * g * (g - 4) + 100, 100), g), "gets better again"));

  // An efficiency that is only 2.5 sigma from 0 lets no signal be excluded by more.
  const ff::parameter efficiency{"efficiency", 1, {.min = 0}};
  const ff::cls_result loose =
      ff::cls_limit(counted(g * efficiency + 100, 105) + ff::constraint(efficiency, 1, 0.4), g);
  CHECK(loose.valid);
  CHECK(std::isnan(loose.expected[3].value));
  CHECK(loose.points.back().value < 100);

  CHECK(has_note(ff::discovery(counted(g + 1e15, 1e15), g), "rounding"));
  CHECK(!ff::cls_limit(counted(g + 100, 75), g, {.toys = 1000}).valid);
  const ff::parameter f{"f", 0.1, {.min = 0, .max = 1}};
  const auto fractions = f * ff::histogram(x, {1, 0}) + (1 - f) * ff::uniform(x);
  CHECK(has_note(ff::cls_limit(ff::binned_likelihood(fractions, {{{x, 2}}, {520, 480}}), f), "mix(f, a, b)"));
}

TEST_CASE("Newton's method gives the toys' statistics that the minimiser gives") {
  using namespace ff::detail;
  const narrow_bump bump{.s = {"s", 0, {.min = 0}}, .b = {"b", 12, {.min = 0}}, .width = 0.5};
  const ff::parameter efficiency{"efficiency", 1, {.min = 0.9}};
  const auto model =
      efficiency * bump.s * ff::gaussian(bump.m, 5.0, 0.5) + bump.b * ff::exponential(bump.m, bump.slope);
  const std::vector<toy_test> tests{{0}, {2}, {7}};
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const ff::dataset data = ff::generate(model, {.seed = seed, .at = {{bump.s, static_cast<double>(seed % 5)}}});
    toy_fitter toy{{{ff::likelihood{model, data} + ff::constraint(efficiency, 1, 0.2)}, {bump.s, {0, infinity}}}};
    for (const sided side : {sided::both, sided::deficit}) {
      numbers quick(3), careful(3);
      toy.test(tests, side, toy.fits().start(), true, quick);
      toy.test(tests, side, toy.fits().start(), false, careful);
      for (std::size_t i = 0; i < 3; ++i) CHECK_THAT(quick[i], near(careful[i], 5e-5));
    }
  }
}

TEST_CASE("the plots of a search show its numbers") {
  const narrow_bump bump{.s = {"s", 20}};
  const ff::likelihood like =
      ff::binned_likelihood(bump.model, {{{bump.m, 50}}, ff::generate(bump.model, {.seed = 1})});
  const ff::limit_curve limits = ff::limit_scan(like, bump.s, bump.mass, {4, 5, 6});
  const ff::cls_result alone = ff::cls_limit(like, bump.s);
  CHECK_THAT(series_of(ff::plot(limits), "Observed")[1][3], close_to(alone.observed.value, 1e-5));
  CHECK_THAT(series_of(ff::plot(limits), "Expected ±2σ")[1][5], close_to(alone.expected[4].value, 1e-5));
  CHECK(series_of(ff::plot(alone), "Observed").front()[3] == 1);
  const ff::discovery_curve scan = ff::discovery_scan(like, bump.s, bump.mass, {4, 5, 6});
  CHECK_THAT(series_of(ff::plot(scan), "Expected with a signal")[1][3],
             near(normal_below(-ff::discovery(like, bump.s).expected), 1e-6));

  const ff::hypothesis_test test = ff::discovery(like, bump.s, {.toys = 50}).test;
  double shares = 0;
  for (const numbers& row : series_of(ff::plot(test), "\"Strength 0: 50 toys, 0 failed\"")) shares += row[3] / 2;
  CHECK_THAT(shares, near(1, 1e-12));
  CHECK_REFUSED(usage_error, ff::plot(alone.points.back()), "toys");
}
