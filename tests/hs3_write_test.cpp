// Saving models, likelihoods and results, and reading them back.
#ifdef WITH_JSON
#include "angular.hpp"
#include "dalitz.hpp"
#include "decay_time.hpp"
#include "support/checks.hpp"
#include "support/random_model.hpp"
#include "support/shape_table.hpp"
#include "support/sky_field.hpp"

#include <fusefit/hs3.hpp>

namespace {

/// The likelihood that is read back must have the same parameters, value and derivatives.
ff::workspace check_round_trip(const ff::likelihood& like, double tolerance = 1e-10) {
  const std::string text = ff::to_hs3(like);
  INFO(text.substr(text.find("\"distributions\""), 3000));
  ff::workspace file = ff::parse_hs3(text);
  const ff::likelihood again = file.likelihood();
  REQUIRE(ff::detail::quoted_names(again.all_parameters()) == ff::detail::quoted_names(like.all_parameters()));
  REQUIRE(again.start() == like.start());
  check_agreement(again, like, tolerance);
  return file;
}

/// The same for some events of a model, and for the model saved alone, which must also print as it did.
void check_saved(const ff::any_model& model, const ff::dataset& data) {
  INFO(model);
  const ff::likelihood like{model, data};
  check_round_trip(like);
  const ff::any_model again = ff::parse_hs3(ff::to_hs3(model)).model();
  CHECK_THAT(ff::likelihood(again, data).nll(), close_to(like.nll()));
  CHECK(ff::detail::quoted_names(again.parameters()) == ff::detail::quoted_names(model.parameters()));
}

void check_saved(const ff::any_model& model) { check_saved(model, ff::generate(model, {.events = 40, .seed = 2})); }

struct saved_parts {
  ff::observable x{"x", 0, 4, {.label = "Mass", .unit = "GeV"}};
  ff::observable y{"y", -1, 1};
  ff::category tag{"tag", {{"Bbar", -1}, {"B", 1}}};
  ff::parameter a{"a", 1.5}, b{"b", 0.8, {.min = 0}}, f{"f", 0.3, {.min = 0, .max = 1}}, n{"n", 30}, k{"k", 12};
  ff::pdf peak = ff::gaussian(x, a, b);
  ff::pdf fall = ff::exponential(x, -b);
  ff::extended_pdf both = n * ff::named("Signal", peak) + k * fall;
  ff::dataset data = ff::generate(both, {.events = 50, .seed = 3});
};

} // namespace

TEST_CASE("every shape is saved, and comes back as itself") {
  for (const char* table : {"shapes.csv", "line_shapes.csv"})
    for (std::string last; const auto& row : reference::rows_of(table)) {
      if (std::exchange(last, row[0] + row[3]) == row[0] + row[3]) continue;
      const reference::shape_case shape{row};
      if (!std::isfinite(shape.log_density)) continue;
      const ff::any_model again = ff::parse_hs3(ff::to_hs3(shape.model)).model();
      INFO(again);
      if (row[0] != "log_normal") // whose k is saved as |ln k|
        CHECK(again.describe() == ff::any_model{shape.model}.describe());
      const ff::dataset one = events(shape.x, {shape.at});
      CHECK_THAT(std::exp(ff::log_density(again, one)[0] - shape.log_density), close_to(1, 1e-7));
    }
}

TEST_CASE("the reference models and random ones read back to the same NLL") {
  for (const std::string& name : reference::names) check_saved(reference::model{name}.pdf());
  for (std::uint64_t seed = 0; seed < 8; ++seed) check_saved(random_model{seed}.make());
}

TEST_CASE_METHOD(saved_parts, "each way to compose models is saved") {
  check_saved(f * both + ff::named("More", 2 * k * ff::uniform(x)));
  check_saved(both * ff::gaussian(y, 0.1 * x, b));
  check_saved(peak * ff::shape({x, y}, [&](auto u, auto v) { return 2 + f * u * v; }));
  check_saved(ff::within(x + y < 3 && !(x < 0.5), peak * ff::uniform(y)));
  check_saved(ff::integrated_out({y}, ff::gaussian(x, a + y, b) * ff::polynomial(y, f)));
  check_saved(ff::normalised_on(ff::generate(ff::uniform(x), {.events = 300, .seed = 1}), both), data);
  check_saved(ff::multivariate_gaussian({x, y}, {a, 0.0}, {{b, f}, {f, 1}}));
  check_saved(ff::gaussian(x.within({{0, 1}, {2, 4}}), a, b));
  check_saved(ff::convolution(x, fall, ff::gaussian(x, 0.0, f)), data);
  check_saved(ff::convolution(x, peak, ff::uniform(ff::observable{"offset", -0.2, 0.3}), {.cyclic = true}), data);
  check_saved(ff::morph(f, {{0, peak}, {1, fall}, {2, ff::uniform(x)}}, {.smooth = true}), data);
  check_saved(ff::morph(f, {{0, peak}, {1, ff::gaussian(x, 2.0, 0.5)}}, {.method = ff::morphing::moments}), data);
}

TEST_CASE_METHOD(saved_parts, "categories, decays, templates and amplitudes are saved") {
  check_saved(ff::simultaneous(tag, {{"B", both}, {"Bbar", k * peak}}));
  check_saved(peak * ff::asymmetry(tag, f));
  check_saved(peak * ff::efficiency(tag, "B", f * x / 4));
  check_saved(ff::b_decay(x, {.tau = a, .sides = ff::decay_sides::both}, {f, {0.1, b}, {}}), data);
  check_saved(ff::decay(x, a, 0.0, 0.5 * b));
  check_saved(ff::mix(f, ff::histogram(x, {0, 1, 4}, {2, 3}), ff::kernel_estimate(x, data)), data);
  check_saved(ff::mix(
      f, peak * ff::uniform(y),
      ff::interpolated_histogram({{x, 2}, {y, 3}}, {1, 2, -1, 4, 5, 6}, {.order = 2, .clip_negative = true})));
  check_saved(decay_time::model(),
              ff::read_csv(reference::file("decay_time.csv"),
                           {decay_time::t, decay_time::tag, decay_time::eta, decay_time::t_error})
                  .within(decay_time::t < 0.4));
  check_saved(angular::model());

  const ff::dataset flat =
      ff::read_csv(reference::file("phase_space.csv"), {dalitz::decay.s12(), dalitz::decay.s23()});
  const ff::dataset few = flat.within(dalitz::decay.s23() < 0.2);
  const ff::pdf plot = ff::normalised_on(few, dalitz::intensity());
  CHECK_THAT(value_of(ff::fit_fraction(check_round_trip({plot, few}).model(), "rho")),
             close_to(value_of(ff::fit_fraction(plot, "rho"))));
}

TEST_CASE_METHOD(saved_parts, "a user's shape becomes a generic formula") {
  const auto every_function = [&](auto t) {
    return 9 + select(t < a || equal(t, 3.0), sin(t), -cos(b * t)) + erf(t / b) -
           (tanh(t) - atan(t)) / (1 + erfc(t)) + min(t, a) * max(b, f) + sqrt(t + 1) + expm1(-t) + log1p(t) +
           asinh(-2 * t) + pow(t + 1, f) + lgamma(f - 1 - t / 10) + abs(t - a) + 1e-5 * (t <= 2).indicator();
  };
  check_saved(ff::shape(x, every_function, ff::accuracy{1e-9}), data);
  check_saved(ff::shape(x,
                        ff::with_antiderivative{[](auto t, auto c) { return c + t; },
                                                [](auto t, auto c) { return c * t + t * t / 2; }},
                        a));
  CHECK(has(ff::to_hs3(ff::parse_shape({x}, "1/2 + a*(x - (b - x))", {a, b})),
            R"hs3("expression":"0.5 + a*(x - (b - x))")hs3"));

  ff::expression deep = a;
  for (int i = 0; i < 3000; ++i) deep = 0.5 * (deep + deep * cos(1e-3 * deep));
  const std::string text = ff::to_hs3(ff::gaussian(x, deep, b));
  CHECK(text.size() < 600'000);
  CHECK(ff::log_density(ff::parse_hs3(text).model(), data) == ff::log_density(ff::gaussian(x, deep, b), data));

  std::string edited = ff::to_hs3(ff::breit_wigner(x, a, b));
  edited.replace(edited.find("x - a"), 5, "x + a");
  CHECK_REFUSED(data_error, ff::parse_hs3(edited).model(), "not that of its 'fusefit_shape'");
}

TEST_CASE_METHOD(saved_parts, "a likelihood is saved with its data, constraints and settings") {
  const ff::observable narrow{"x", 1, 3};
  const ff::binned_data bins{{{x, {0, 1, 2.5, 4}}}, data};
  const ff::dataset weighted = data.with_weights(numbers(data.size(), 0.7));
  const ff::observable height{"height", -9, 9};
  const ff::extended_pdf templates =
      n * ff::histogram(bins) + k * ff::histogram(ff::binned_data{bins.axes(), {5, 3, 9}});
  ff::likelihood like = ff::constraint{k, 10, 2};
  like += {both, weighted};
  like += {ff::gaussian(narrow, a, b), data.within({narrow})};
  like += ff::binned_likelihood(peak, ff::binned_data{{{x, 5}}, weighted}, {ff::bin_method::chi_square});
  like += ff::binned_likelihood(templates, bins, {ff::bin_method::barlow_beeston});
  like += ff::least_squares(a + f * y, ff::dataset{{y, numbers{0, 1}}, {height, numbers{1, 2}}}, height, 0.5);
  like += ff::constraint::poisson(2 * n, 55) + ff::constraint::log_normal(b, 1, 1.2);
  like += ff::constraint{{a, f}, {1, 0.2}, Eigen::Matrix2d{{1, 0.1}, {0.1, 0.5}}};
  like.set(n, 35).fix(b, 0.9);
  const ff::workspace file = check_round_trip(like);
  CHECK(file.observable("x").unit() == "GeV");
  CHECK(file.parameter("f").max() == 1);
  CHECK(file.channels().size() == 4);

  const ff::likelihood simple = ff::likelihood{both, data} + ff::constraint{k, 10, 2};
  const ff::fit_result result = ff::fit(simple);
  CHECK_THAT(ff::parse_hs3(ff::to_hs3(simple, {.at = result.settings()})).likelihood().nll(),
             close_to(result.nll()));
  const ff::workspace bare = ff::parse_hs3(ff::to_hs3(simple, {.with_data = false}));
  CHECK_THAT(ff::likelihood(bare.model(), data).nll(), close_to(ff::likelihood(both, data).nll()));
  CHECK_REFUSED(data_error, bare.likelihood(), "has no data");
}

TEST_CASE_METHOD(saved_parts, "a stored file of version 1, which has many extensions, still reads") {
  const ff::observable height{"height", -9, 9};
  const ff::parameter secret{"secret + 1", 0.6, {.blind = true}};
  const ff::dataset few{{x, numbers{0.5, 1.25, 2, 2.5, 3.5}},
                        {y, numbers{0, 0.5, -0.5, 1, -1}},
                        {tag, numbers{1, 1, -1, 1, -1}},
                        {height, numbers{1, 2, 2, 3, 0}}};
  const ff::binned_data bins{{{x, {0, 1, 4}}}, {2, 3}};
  const ff::observable sides = x.within({{0, 1}, {1.2, 4}});
  const auto line = ff::with_antiderivative{[](auto t, auto c) { return c + t; },
                                            [](auto t, auto c) { return c * t + t * t / 2; }};
  const ff::dataset sample{{x, numbers{0.5, 1.5, 2.5, 3.5}}};
  ff::likelihood like =
      ff::likelihood{both, few.with_weights(numbers{1, 2, 0.5, 1, 1})} + ff::constraint{a, 1.4, 0.2};
  for (const ff::any_model& model : std::vector<ff::any_model>{
           ff::simultaneous(tag, {{"B", ff::breit_wigner(x, a, b)}, {"Bbar", ff::decay(x, a, 0.0, b)}}),
           ff::within(x + y < 4, ff::shape(x, line, secret) * ff::uniform(y)) * ff::asymmetry(tag, f),
           ff::morph(f, {{0, ff::interpolated_histogram({{x, 3}}, {1, 3, 2})},
                         {1, ff::convolution(x, peak, ff::uniform(y))}}),
           ff::normalised_on(sample, ff::coherent_sum({x}, {{"flat", ff::complex_expression{a, b}},
                                                            {"rising", ff::complex_expression{x, 0.0}}})),
           ff::shape(x, [&](auto t) { return 3 + lgamma(t + a); }, ff::accuracy{1e-10})})
    like += {model, few};
  like += {ff::gaussian(sides, a, b), few.within({sides})};
  like += ff::binned_likelihood(n * ff::histogram(ff::binned_data{bins.axes(), {7, 5}}), bins,
                                {ff::bin_method::barlow_beeston});
  like += ff::least_squares(a + f * y, few, height, 0.5) + ff::constraint::poisson(k, 9);
  like.fix(b, 0.9);
  check_agreement(ff::read_hs3(reference::file("../stored/hs3-1.json")).likelihood(), like);
}

TEST_CASE("names stay text in an HS3 file") {
  for (const std::string name : {"a+b", "\"q\"\\\n", "1.5", "PI", "exp", "model", "f_1", "Δm", "x[0]", "a b"}) {
    const ff::observable x{name + ' ', 0, 4};
    const ff::parameter p{name, 0.7};
    const ff::likelihood like{
        ff::named(name, ff::shape(x, [&](auto t) { return exp(-p * t); }) * ff::gaussian(x, p, 2 * p)),
        events(x, {1, 2})};
    CHECK(check_round_trip(like).parameter(name).value() == 0.7);
  }
  const ff::pdf latin = ff::uniform(ff::observable{"\xB5", 0, 1});
  CHECK(ff::parse_hs3(ff::to_hs3(latin)).observable("µ").max() == 1);
}

TEST_CASE_METHOD(saved_parts, "what cannot be saved is refused by name, and leaves the old file whole") {
  const scratch_folder folder;
  ff::write_hs3(folder / "model.json", both);
  const std::string before = contents_of(folder / "model.json");
  const auto saving = [&](const auto& what, const ff::hs3_write_options& options = {}) {
    ff::write_hs3(folder / "model.json", what, options);
  };

  const reference::sky_field field{2, 50};
  CHECK_REFUSED(usage_error, saving(ff::sky::make_likelihood(field.observe(), field.sources)), "gamma-ray sources");
  CHECK_REFUSED(usage_error, saving(ff::gaussian(x, ff::parameter{"x", 1}, b)), "two variables", "'x'");
  CHECK_REFUSED(usage_error, saving(ff::gaussian(y, ff::integral(ff::landau(x, a, b), x < 1), b)),
                "numerical integral");
  const ff::parameter secret{"secret", 1, {.blind = true}};
  CHECK_REFUSED(usage_error, saving(ff::gaussian(x, secret, b), {.at = {{secret, 2}}}), "'secret' is blind");
  CHECK(ff::parse_hs3(ff::to_hs3(ff::gaussian(x, secret, b))).parameter("secret").blinded());
  ff::pdf nested = peak;
  for (int i = 0; i < 1000; ++i) nested = ff::mix(0.5, nested, fall);
  CHECK_REFUSED(usage_error, saving(nested), "deeper than");
  CHECK_REFUSED(data_error, ff::write_hs3(folder / "missing/model.json", both), "missing/model.json",
                "cannot be written");
  CHECK_REFUSED(data_error, ff::write_hs3(folder / "", both), "folder");
  CHECK(contents_of(folder / "model.json") == before);

  std::filesystem::create_symlink("model.json", folder / "link.json");
  ff::write_hs3(folder / "link.json", peak);
  CHECK(ff::read_hs3(folder / "model.json").model().describe() == "gaussian(x, a, b)");
  CHECK(std::distance(std::filesystem::directory_iterator{folder / ""}, {}) == 2);

  ff::extended_pdf many = both;
  for (int i = 0; i < 1000; ++i) many = many + 0.01 * fall;
  CHECK_THAT(ff::likelihood(ff::parse_hs3(ff::to_hs3(many)).model(), data).nll(),
             close_to(ff::likelihood(many, data).nll()));
}

TEST_CASE_METHOD(saved_parts, "a fit's result is read back") {
  const scratch_folder folder;
  const ff::likelihood like{both, data};
  const ff::fit_result result = ff::fit(like, {.fixed = {{k, 12}}});
  ff::write_fit_result(folder / "result.json", result);
  const ff::fit_result again = ff::read_fit_result(folder / "result.json", like.all_parameters());
  CHECK(again.summary() == result.summary());
  CHECK(again.propagate(n * a).error == result.propagate(n * a).error);
  CHECK(ff::plot(both, data, again, x).csv() == ff::plot(both, data, result, x).csv());
  CHECK_REFUSED(usage_error, ff::profile_interval(like, again, a), "fit again");
  CHECK_REFUSED(data_error, ff::read_fit_result(folder / "result.json", {a}), "('n')", "not among");
  CHECK_REFUSED(data_error, ff::parse_fit_result(ff::to_hs3(peak)), "no fit result");
  nlohmann::json without_nll = nlohmann::json::parse(result.to_json());
  without_nll["nll"] = nullptr;
  CHECK_REFUSED(data_error, ff::parse_fit_result(without_nll.dump()), "valid result needs its 'nll'");

  const ff::parameter secret{"secret", 1, {.blind = true}}, idle{"idle", 0};
  const std::string odd = ff::fit(ff::gaussian(x, secret + 0 * idle, b), data).to_json();
  CHECK(ff::parse_fit_result(odd).to_json() == odd);
  CHECK(std::isnan(ff::parse_fit_result(odd)["secret"].value));

  for (const std::string name : {"fit.json", "weighted_fit.json"}) {
    const std::filesystem::path released = reference::file("../released/0.1/" + name);
    auto written = nlohmann::json::parse(ff::read_fit_result(released).to_json());
    written.erase("notes"); // which that release did not have
    CHECK(written == nlohmann::json::parse(contents_of(released)));
  }
}
#endif
