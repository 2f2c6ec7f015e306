// What RooFit's tutorials do, said with the public interface. docs/roofit.md has a row for each of them.
// Numbers that are marked "RooFit" come from getVal or createIntegral in ROOT 6.40.
#include "support/checks.hpp"

namespace {
namespace tutorial {

double density_at(const ff::any_model& model, const ff::dataset& event) {
  return std::exp(ff::log_density(model, event).front());
}

/// The density at some places along `x`, to a relative tolerance. `others` has the values of any other observables.
void check_density(const ff::any_model& model, const ff::observable& x, const numbers& places,
                   const numbers& expected, double tolerance,
                   const std::vector<std::pair<ff::observable, double>>& others = {}) {
  std::vector<ff::column> columns{{x, places}};
  for (const auto& [other, value] : others) columns.emplace_back(other, numbers(places.size(), value));
  const numbers logarithms = ff::log_density(model, ff::dataset{columns});
  for (std::size_t i = 0; i < places.size(); ++i) {
    INFO(x.name() << " = " << places[i]);
    CHECK_THAT(std::exp(logarithms[i]), near(expected[i], tolerance * expected[i]));
  }
}

/// A valid fit that starts away from the declared values, and ends within four errors of them.
ff::fit_result recovered(const ff::any_model& model, const ff::dataset& data) {
  const ff::likelihood like{model, data};
  std::vector<ff::setting> start;
  for (const ff::parameter& p : like.parameters()) start.push_back({p, 0.9 * p.value()});
  const ff::fit_result result = ff::fit(like, {.start = start});
  INFO(result);
  REQUIRE(result.valid());
  for (const ff::parameter& p : result.parameters())
    CHECK_THAT(result[p].value, near(p.value(), 4 * result[p].error));
  return result;
}

/// The plotted model describes the plotted events: the mean square of the pulls is near 1.
void check_plot(const ff::figure& shown) {
  const std::vector<numbers> pulls = series_of(shown, "Pull");
  double squares = 0;
  for (const numbers& pull : pulls) squares += pull[3] * pull[3];
  const auto bins = static_cast<double>(pulls.size());
  CHECK(squares / bins < 1 + 4 * std::sqrt(2 / bins));
}

/// Generates, fits and plots along `x`.
void check_round_trip(const ff::any_model& model, const ff::observable& x, std::size_t count = 2000) {
  const ff::dataset data = ff::generate(model, {.events = count, .seed = 1});
  check_plot(ff::plot(model, data, recovered(model, data), x, {.bins = 20}));
}

double expected_events(const ff::figure& shown) {
  double total = 0;
  for (const numbers& bin : series_of(shown, "Expected")) total += bin[3];
  return total;
}

double normal_share(double lo, double hi, double mean, double sigma) {
  return normal_below((hi - mean) / sigma) - normal_below((lo - mean) / sigma);
}

} // namespace tutorial
} // namespace

TEST_CASE("rf208: a Landau shape is convolved with a Gaussian", "[slow]") {
  const ff::observable t{"t", -10, 30};
  const ff::parameter location{"location", 5}, scale{"scale", 1, {.min = 0.1}}, sigma{"sigma", 2, {.min = 0.1}};
  const ff::pdf model = ff::convolution(t, ff::landau(t, location, scale), ff::gaussian(t, 0.0, sigma));
  // RooFit, with a buffer fraction of 2. With the default, the tail wraps round and gives 1.2e-4 at t = -9.
  tutorial::check_density(model, t, {0, 5, 12, 29}, {0.00938136757, 0.1179321886, 0.02864653608, 0.002208357454},
                          2e-3);
  CHECK(tutorial::density_at(model, events(t, {-9})) < 1e-9);
  tutorial::check_round_trip(model, t);
}

TEST_CASE("rf209: a two-sided decay is seen through no, one and two Gaussians", "[slow]") {
  const ff::observable t{"t", -10, 10};
  const ff::decay_rate rate{.tau = ff::parameter{"tau", 1.548}, .sides = ff::decay_sides::both};
  const ff::resolution core{0.0, 1.0}, tail{0.0, 5.0};
  const ff::pdf blurred = ff::b_decay(t, rate, {0.5, core, tail});
  // RooFit
  tutorial::check_density(ff::b_decay(t, rate), t, {-3, 0.5}, {0.04658254636, 0.2342087963}, 1e-8);
  tutorial::check_density(ff::b_decay(t, rate, core), t, {-3, 0.5}, {0.05724711235, 0.1969095306}, 1e-8);
  tutorial::check_density(blurred, t, {-3, 0.5}, {0.06225328609, 0.1397677645}, 1e-8);
  tutorial::check_round_trip(blurred, t);
}

TEST_CASE("rf210: an angle is convolved cyclically, and fitted as itself or from its cosine", "[slow]") {
  const ff::observable psi{"psi", 0, pi}, offset{"offset", -pi / 2, pi / 2};
  const ff::parameter bias{"bias", 0.2}, sigma{"sigma", 0.3, {.min = 0.1, .max = 1}};
  const ff::pdf model = ff::convolution(psi, ff::shape(psi, [](auto a) { return 1 + sin(2 * a); }),
                                        ff::gaussian(offset, bias, sigma), {.cyclic = true});
  const auto exact = [](double a) { return (1 + std::exp(-2 * 0.09) * std::sin(2 * (a - 0.2))) / pi; };
  tutorial::check_density(model, psi, {0.5, 1, 2.5}, {exact(0.5), exact(1), exact(2.5)}, 1e-4);
  tutorial::check_round_trip(model, psi);

  // RooFit's density in the cosine is that in the angle without a Jacobian. In the angle it has a factor sin(psi).
  const ff::pdf from_cosine = model * ff::shape(psi, [](auto a) { return sin(a); });
  tutorial::check_density(from_cosine, psi, {std::acos(-0.8), pi / 2, std::acos(0.6)},
                          {0.6 * 0.07676188277, 0.5971116377, 0.8 * 0.8261264762}, 2e-2);
  tutorial::check_round_trip(from_cosine, psi);
}

TEST_CASE("rf211: a Gaussian's mean is smeared by a box, and integrated out", "[slow]") {
  const ff::observable x{"x", -10, 10}, mean{"mean", -3, 3}, offset{"offset", -5, 5};
  const ff::parameter sigma{"sigma", 0.5, {.min = 0.1, .max = 10}}, a{"a", 2, {.min = 1, .max = 5}};
  const ff::pdf box = ff::within(abs(offset) < a, ff::uniform(offset));
  const ff::pdf centred = ff::integrated_out({mean}, ff::gaussian(x, mean, sigma) * ff::uniform(mean));
  const ff::pdf model = ff::convolution(x, centred, box);
  const auto exact = [](double u) {
    return simpson([&](double m) { return tutorial::normal_share(u - 2, u + 2, m, 0.5) / 24; }, -3, 3, 200);
  };
  tutorial::check_density(model, x, {0, 2, 4.5}, {exact(0), exact(2), exact(4.5)}, 1e-6);
  // With 1,000 events, some samples say so little of `a` that the long search for several minima sets in.
  tutorial::check_round_trip(model, x, 5000);
}

TEST_CASE("rf212: a fit to blinded events is drawn across the gap", "[slow]") {
  const ff::observable x{"x", 1, 30}, sidebands = x.within({{1, 10}, {20, 30}});
  const ff::parameter slope{"slope", -0.1337};
  const ff::dataset blinded =
      ff::generate(ff::exponential(x, slope), {.events = 1000, .seed = 1}).within({sidebands});
  const ff::pdf model = ff::exponential(sidebands, slope);
  const ff::fit_result result = tutorial::recovered(model, blinded);
  const ff::figure shown = ff::plot(model, blinded, result, x, {.bins = 29});
  tutorial::check_plot(shown);
  const double k = result[slope].value;
  const double area = (std::exp(10 * k) - std::exp(k) + std::exp(30 * k) - std::exp(20 * k)) / k;
  for (const numbers& point : series_of(shown, "Extrapolated"))
    CHECK_THAT(point[3], close_to(static_cast<double>(blinded.size()) * std::exp(k * point[0]) / area, 1e-6));
}

TEST_CASE("rf306 and rf307: each event has its own error, as a condition or with a density", "[slow]") {
  const ff::observable t{"t", -10, 10}, error{"error", 0.01, 10};
  const ff::parameter bias{"bias", 0.2}, scale{"scale", 1, {.min = 0.1}};
  // RooGaussModel multiplies the bias by the event's error too.
  const ff::pdf decay =
      ff::b_decay(t, {.tau = 1.548, .sides = ff::decay_sides::both}, {bias * error, scale * error});
  tutorial::check_density(decay, t, {-3, 0.5}, {0.05493937282, 0.1832429281}, 1e-8, {{error, 1.3}}); // RooFit

  const ff::dataset errors = ff::generate(ff::landau(error, 1.0, 0.25), {.events = 2000, .seed = 2});
  const ff::dataset data = ff::generate(decay, {.seed = 1, .conditions = errors});
  const ff::fit_result conditional = tutorial::recovered(decay, data);
  tutorial::check_plot(ff::plot(decay, data, conditional, t));

  const ff::pdf full = decay * ff::interpolated_histogram({{error, 100}}, errors, {.order = 0});
  CHECK_THAT(tutorial::recovered(full, data)[scale].value, near(conditional[scale].value, 1e-3));
  tutorial::check_round_trip(full, t);
}

TEST_CASE("rf308: a product is normalised and integrated in two observables", "[slow]") {
  const ff::observable x{"x", -10, 10}, y{"y", -10, 10};
  const ff::pdf model = ff::gaussian(x, -2.0, 3.0) * ff::gaussian(y, 2.0, 2.0);
  // RooFit
  tutorial::check_density(model, x, {0}, {0.0129332}, 1e-5, {{y, 0}});
  tutorial::check_density(ff::integrated_out({y}, model), x, {0}, {0.106896}, 1e-5);
  tutorial::check_density(ff::integrated_out({x}, model), y, {0}, {0.120989}, 1e-5);
  CHECK_THAT(value_of(ff::integral(model, {x.within({{-5, 5}}), y.within({{-3, 3}})})), near(0.572035, 1e-6));

  using tutorial::normal_share;
  const double cumulative = normal_share(-10, 1, -2, 3) / normal_share(-10, 10, -2, 3) *
                            normal_share(-10, 2, 2, 2) / normal_share(-10, 10, 2, 2);
  CHECK_THAT(value_of(ff::integral(model, x < 1 && y < 2)), near(cumulative, 1e-9));
}

TEST_CASE("rf309: models in two and three observables are drawn as maps", "[slow]") {
  const ff::observable x{"x", -5, 5}, y{"y", -5, 5}, z{"z", -5, 5};
  const ff::parameter a0{"a0", -3.5}, a1{"a1", -1};
  // A gaussian with this mean would be conditional on y. The tutorial normalises it over x and y together.
  const auto ridge = [](auto u, auto v, auto c0, auto c1) {
    return exp(-0.5 * square((u - c0 + c1 * sqrt(10 * abs(v))) / 1.5));
  };
  const ff::pdf model = ff::shape({x, y}, ridge, a0, a1, ff::accuracy{1e-6}) * ff::gaussian(z, 0.0, 2.0);
  const ff::dataset data = ff::generate(model, {.events = 2000, .seed = 1});
  const ff::fit_result result = tutorial::recovered(model, data);
  const ff::figure slab =
      ff::plot(model, data, result, x, y, {.x_bins = 8, .y_bins = 8, .cuts = {z.within({{0, 5}})}});
  double total = 0;
  for (const numbers& bin : series_of(slab, "Model")) total += bin.back();
  CHECK_THAT(total, near(1000, 0.1));
}

TEST_CASE("rf310 and rf708: a meson mixes, and is drawn in slices of its categories", "[slow]") {
  const ff::observable t{"t", -10, 10};
  const ff::category tag{"tag", {{"B0", 1}, {"B0bar", -1}}}, mixing{"mixing", {{"mixed", -1}, {"unmixed", 1}}};
  const ff::parameter tau{"tau", 1.547}, delta_m{"delta_m", 0.472}, w{"w", 0.1}, delta_w{"delta_w", 0.1};
  const ff::pdf model = ff::b_decay({t, tag, mixing}, {.tau = tau,
                                                       .delta_m = delta_m,
                                                       .cosh = 1 - tag * delta_w,
                                                       .cos = mixing * (1 - 2 * w),
                                                       .sides = ff::decay_sides::both});
  // RooFit's RooBMixDecay
  tutorial::check_density(model, t, {-2, 1}, {0.01401176266, 0.01642870519}, 1e-8, {{tag, -1}, {mixing, -1}});
  tutorial::check_density(model, t, {-2, 1}, {0.009568926258, 0.007948747899}, 1e-8, {{tag, 1}, {mixing, -1}});

  const ff::dataset data = ff::generate(model, {.events = 5000, .seed = 1});
  const ff::fit_result result = tutorial::recovered(model, data);
  tutorial::check_plot(ff::plot(model, data, result, t));
  tutorial::check_plot(ff::plot(model, data, result, t, {.cuts = {mixing.only({"mixed"})}}));
  tutorial::check_plot(ff::plot(model, data, result, t, {.cuts = {mixing.only({"unmixed"}), tag.only({"B0"})}}));
}

TEST_CASE("rf708: decays violate CP, without and with a difference of widths", "[slow]") {
  const ff::observable t{"t", -10, 10};
  const ff::category tag{"tag", {{"B0", 1}, {"B0bar", -1}}};
  const ff::parameter size{"size", 0.7}, sine{"sine", 0.7}, delta_gamma{"delta_gamma", 0.5 / 1.547};
  const double w = 0.1, delta_w = 0.1, eigenvalue = -1;
  const ff::expression dilution = tag * (1 - 2 * w);
  const ff::pdf eigenstate = ff::b_decay({t, tag}, {.tau = 1.547,
                                                    .delta_m = 0.472,
                                                    .cosh = (1 - tag * delta_w) * (1 + size * size) / 2,
                                                    .cos = -dilution * (1 - size * size) / 2,
                                                    .sin = -dilution * eigenvalue * size * sine,
                                                    .sides = ff::decay_sides::both});
  const ff::pdf general = ff::b_decay({t, tag}, {.tau = 1.547,
                                                 .delta_gamma = delta_gamma,
                                                 .delta_m = 0.472,
                                                 .sinh = 0.7,
                                                 .sin = dilution * sine,
                                                 .sides = ff::decay_sides::both});
  // RooFit's RooBCPEffDecay, then its RooBDecay
  tutorial::check_density(eigenstate, t, {-2, 1}, {0.07494032468, 0.09367390303}, 1e-8, {{tag, -1}});
  tutorial::check_density(eigenstate, t, {-2, 1}, {0.0139164034, 0.07592524277}, 1e-8, {{tag, 1}});
  tutorial::check_density(general, t, {-2, 1}, {0.05333363759, 0.06957165257}, 1e-8, {{tag, -1}});
  tutorial::check_density(general, t, {-2, 1}, {0.01542009674, 0.1101959055}, 1e-8, {{tag, 1}});

  for (const ff::pdf& model : {eigenstate, general}) {
    const ff::dataset data = ff::generate(model, {.events = 5000, .seed = 1});
    const ff::fit_result result = tutorial::recovered(model, data);
    tutorial::check_plot(ff::plot(model, data, result, t, {.cuts = {tag.only({"B0bar"})}}));
    tutorial::check_plot(ff::plot_asymmetry(model, data, result, t, tag));
  }
}

TEST_CASE("rf311 and rf316: a projection is cut to a box, or by a likelihood ratio", "[slow]") {
  const ff::observable x{"x", -5, 5}, y{"y", -5, 5}, z{"z", -5, 5};
  const ff::parameter f{"f", 0.1, {.min = 0, .max = 1}};
  const ff::pdf signal = ff::gaussian(x, 0.0, 1.0) * ff::gaussian(y, 0.0, 1.0) * ff::gaussian(z, 0.0, 1.0);
  const ff::pdf model =
      ff::mix(f, signal, ff::polynomial(x, -0.1, 0.004) * ff::polynomial(y, 0.1, -0.004) * ff::uniform(z));
  const ff::dataset data = ff::generate(model, {.events = 10'000, .seed = 1});
  const ff::fit_result result = tutorial::recovered(model, data);

  const ff::figure box = ff::plot(model, data, result, x, {.cuts = {y.within({{-1, 1}}), z.within({{-1, 1}})}});
  tutorial::check_plot(box);
  const double of_signal = std::pow(tutorial::normal_share(-1, 1, 0, 1) / tutorial::normal_share(-5, 5, 0, 1), 2);
  const double area = 10 - 1.0 / 3, of_background = 0.2 * (2 - 0.008 / 3) / area;
  CHECK_THAT(tutorial::expected_events(box),
             near(1e4 * std::lerp(of_background, of_signal, result[f].value), 1e-3));

  // A model is no expression, so the cut spells out both densities. It keeps the events that log_density picks.
  const ff::expression peak = exp(-(y * y + z * z) / 2) / (2 * pi),
                       rest = (1 + 0.1 * y - 0.004 * y * y) / area / 10;
  const ff::condition likely = peak > 5 * (0.1 * peak + 0.9 * rest);
  const numbers above = ff::log_density(ff::integrated_out({x}, signal), data);
  const numbers below = ff::log_density(ff::integrated_out({x}, model), data);
  std::size_t picked = 0;
  for (std::size_t i = 0; i < data.size(); ++i) picked += above[i] - below[i] > std::log(5) ? 1U : 0U;
  CHECK(data.within(likely).size() == picked);
  tutorial::check_plot(ff::plot(model, data, result, x, {.bins = 20, .where = likely}));
}

TEST_CASE("rf312: a fit takes one rectangle, or two that form an L", "[slow]") {
  const ff::observable x{"x", -10, 10}, y{"y", -10, 10};
  const ff::parameter mx{"mx", 1}, my{"my", 1};
  const ff::pdf signal = ff::gaussian(x, mx, 1.0) * ff::gaussian(y, my, 1.0),
                flat = ff::uniform(x) * ff::uniform(y);
  const ff::dataset data = ff::generate(ff::mix(0.5, signal, flat), {.events = 10'000, .seed = 1});

  // The fraction counts the events in the region, where RooFit's refers to the full range.
  const auto check_region = [&](const ff::condition& region, double of_signal, double of_flat) {
    const ff::parameter f{"f", of_signal / (of_signal + of_flat), {.min = 0, .max = 1}};
    CHECK_THAT(value_of(ff::integral(signal, region)), near(of_signal, 1e-9));
    tutorial::recovered(ff::within(region, ff::mix(f, signal, flat)), data.within(region));
  };
  const double tail = normal_below(-1);
  check_region(y < 0, tail, 0.5);
  check_region(x < 0 && y > 0, tail * (1 - tail), 0.25);
  check_region(x < 0 || y < 0, tail * (2 - tail), 0.75);
}

TEST_CASE("rf313: the limits of an integral depend on other observables", "[slow]") {
  const ff::observable x{"x", 0, 10}, y{"y", 0, 10}, z{"z", 0, 10};
  const ff::pdf model = ff::uniform(x) * ff::uniform(y) * ff::polynomial(z, ff::parameter{"slope", 0.5});
  const ff::expression share = ff::integral(model, y > 0.1 * x && y < 0.9 * x && z < 0.1 * y * y);
  CHECK_THAT(value_of(share), near(0.03139238095, 1e-9)); // RooFit
}

TEST_CASE("rf314: each event has its own lower limit", "[slow]") {
  const ff::observable t{"t", 0, 5}, earliest{"earliest", 0, 4};
  const ff::parameter slope{"slope", -1.54};
  const ff::pdf model =
      ff::shape(t, [](auto u, auto from, auto k) { return select(u > from, exp(k * u), 0.0); }, earliest, slope);
  const double exact = 1.54 * std::exp(-1.54 * 2) / (std::exp(-1.54 * 0.7) - std::exp(-1.54 * 5));
  tutorial::check_density(model, t, {2}, {exact}, 1e-8, {{earliest, 0.7}});
  const ff::dataset limits = ff::generate(ff::gaussian(earliest, 0.0, 0.5), {.events = 1000, .seed = 2});
  const ff::dataset data = ff::generate(model, {.seed = 1, .conditions = limits});
  tutorial::check_plot(ff::plot(model, data, tutorial::recovered(model, data), t, {.bins = 20}));
}

TEST_CASE("rf315: a conditional product is fitted without its condition", "[slow]") {
  const ff::observable x{"x", -5, 5}, y{"y", -2, 2};
  const ff::parameter tilt{"tilt", -1.5};
  const ff::pdf model = ff::integrated_out({y}, ff::gaussian(x, tilt * y, 0.5) * ff::gaussian(y, 0.0, 2.0));
  tutorial::check_density(model, x, {0, 3}, {0.1921392287, 0.06677477068}, 1e-6); // RooFit
  tutorial::check_round_trip(model, x, 1000);
}

TEST_CASE("rf504: parameters are split by one category, or by two", "[slow]") {
  const ff::observable x{"x", -10, 10};
  const ff::category run{"run", {"first", "second"}}, side{"side", {"left", "right"}};
  const ff::parameter sigma{"sigma", 1}, f{"f", 0.5, {.min = 0, .max = 1}};
  const ff::any_model model = ff::simultaneous(run, [&](const std::string& period) {
    const ff::parameter mean{"mean_" + period, period == "first" ? -3.0 : 3.0};
    return ff::simultaneous(side, [&](const std::string& half) {
      const ff::parameter slope{"slope_" + period + '_' + half, half == "left" ? 0.01 : 0.05};
      return ff::mix(f, ff::gaussian(x, mean, sigma), ff::polynomial(x, slope));
    });
  });
  tutorial::check_density(model, x, {2}, {0.5 * normal_density(2, 3, 1) + 0.5 * 1.1 / 20}, 1e-9,
                          {{run, 1}, {side, 1}});
  const ff::dataset states = ff::generate(ff::uniform(run) * ff::uniform(side), {.events = 4000, .seed = 2});
  const ff::dataset data = ff::generate(model, {.seed = 1, .conditions = states});
  const ff::fit_result result = tutorial::recovered(model, data);
  CHECK(result.parameters().size() == 8);
  tutorial::check_plot(ff::plot(model, data, result, x, {.cuts = {run.only({"second"})}}));
}

TEST_CASE("rf610: a band shows the error of the curve", "[slow]") {
  const ff::observable x{"x", -10, 10};
  const ff::parameter f{"f", 0.33, {.min = 0, .max = 1}}, m1{"m1", 0}, s1{"s1", 2}, m2{"m2", -1}, s2{"s2", 6};
  const ff::pdf model = ff::mix(f, ff::gaussian(x, m1, s1), ff::gaussian(x, m2, s2));
  const ff::dataset data = ff::generate(model, {.events = 1000, .seed = 1});
  const ff::fit_result result = tutorial::recovered(model, data);
  const std::vector<numbers> band = series_of(ff::plot(model, data, result, x, {.bins = 25, .band = 2}), "±2 σ");
  const numbers& middle = band[band.size() / 2];
  const ff::measurement sliver = ff::integral(model, result, {x.within({{middle[0] - 0.004, middle[0] + 0.004}})});
  CHECK_THAT(middle[3], close_to(1e5 * sliver.value, 1e-4));
  CHECK_THAT((middle[5] - middle[4]) / 4, close_to(1e5 * sliver.error, 1e-2));
}

TEST_CASE("rf616: histograms are morphed by their moments", "[slow]") {
  const ff::observable x{"x", -5, 15};
  const ff::parameter mu{"mu", 2.5, {.min = 0, .max = 4}};
  std::vector<ff::morph_point> templates;
  for (const unsigned at : {0U, 1U, 2U, 3U, 4U}) {
    const ff::dataset sample = ff::generate(ff::gaussian(x, 1.0 * at, 1.5), {.events = 50'000, .seed = 10 + at});
    templates.push_back({1.0 * at, ff::interpolated_histogram({{x, 50}}, sample)});
  }
  const ff::pdf morphed = ff::morph(mu, templates, {.method = ff::morphing::moments});
  const ff::pdf exact = ff::gaussian(x, mu, 1.5);
  tutorial::check_density(morphed, x, {1, 2.5}, {normal_density(1, 2.5, 1.5), normal_density(0, 0, 1.5)}, 0.04);
  const ff::dataset data = ff::generate(exact, {.events = 1000, .seed = 1});
  const ff::fit_result result = tutorial::recovered(morphed, data), plain = ff::fit(exact, data);
  CHECK_THAT(result[mu].value, near(plain[mu].value, 0.03));
  const ff::profile_scan profile = ff::scan(ff::likelihood{morphed, data}, result, mu, {result[mu].value + 0.3});
  CHECK_THAT(profile.points.front().delta_nll, near(0.5 * 1000 * 0.04, 4));
}

TEST_CASE("rf701 and rf702: an efficiency is fitted in one observable and in two", "[slow]") {
  const ff::observable x{"x", -10, 10}, y{"y", -10, 10};
  const ff::category cut{"cut", {"reject", "accept"}};
  const ff::parameter ax{"ax", 0.4, {.min = 0, .max = 1}}, cx{"cx", -1};
  const ff::parameter ay{"ay", 0.2, {.min = 0, .max = 1}}, cy{"cy", -1};
  const ff::expression along_x = 1 - ax + ax * cos((x - cx) / 5), along_y = 1 - ay + ay * cos((y - cy) / 5);
  const ff::pdf spectrum = ff::polynomial(x, -0.095) * ff::polynomial(y, 0.095);
  tutorial::check_density(ff::efficiency(cut, "accept", along_x), x, {4}, {0.6 + 0.4 * std::cos(1)}, 1e-12,
                          {{cut, 1}});
  for (const ff::expression& chance : {along_x, along_x * along_y}) {
    const ff::pdf passing = ff::efficiency(cut, "accept", chance);
    const ff::dataset data = ff::generate(passing * spectrum, {.events = 5000, .seed = 1});
    const ff::fit_result result = tutorial::recovered(passing, data);
    tutorial::check_plot(ff::plot_efficiency(passing, data, result, x, cut.only({"accept"})));
    const ff::figure accepted = ff::plot(passing * spectrum, data, result, x, y,
                                         {.x_bins = 8, .y_bins = 8, .cuts = {cut.only({"accept"})}});
    double total = 0;
    for (const numbers& bin : series_of(accepted, "Model")) total += bin.back();
    CHECK_THAT(total, near(static_cast<double>(data.within(cut.is("accept")).size()), 100));
  }
}

TEST_CASE("rf703: a decay is multiplied by a turn-on", "[slow]") {
  const ff::observable t{"t", 0, 5};
  const ff::pdf turn_on = ff::shape(t, [](auto u) { return 1 + erf((u - 1) / 0.5); });
  const ff::pdf model = ff::exponential(t, ff::parameter{"slope", -1.54}) * turn_on;
  tutorial::check_density(model, t, {0.5, 2}, {0.2263692701, 0.2850255108}, 1e-6); // RooFit
  tutorial::check_round_trip(model, t);
}

TEST_CASE("rf704: real amplitudes are summed, and normalised together", "[slow]") {
  const ff::observable t{"t", -1, 15}, c{"c", -1, 1};
  const auto amplitudes = [](auto u, auto v, auto ratio) {
    return exp(-u / 1.5) *
           (cosh(0.15 * u) * (0.5 + 0.2 * v + 0.2 * v * v) + ratio * sinh(0.15 * u) * (1 - 0.2 * v + 3 * v * v));
  };
  const ff::pdf model = ff::shape({t, c}, amplitudes, ff::parameter{"ratio", 0.5});
  tutorial::check_density(model, t, {0, 4}, {0.167468815, 0.02319728358}, 1e-6, {{c, 0.5}}); // RooFit
  tutorial::check_round_trip(model, t);
  tutorial::check_round_trip(model, c);
}

TEST_CASE("rf705: a Gaussian is morphed into a polynomial by its quantiles", "[slow]") {
  const ff::observable x{"x", -20, 20};
  const ff::parameter alpha{"alpha", 0.8, {.min = 0, .max = 1}};
  // RooIntegralMorph has its first shape at alpha = 1.
  const ff::pdf model = ff::morph(alpha, {{1, ff::gaussian(x, -10.0, 2.0)}, {0, ff::polynomial(x, -0.03, -0.001)}},
                                  {.method = ff::morphing::quantiles});
  tutorial::check_density(model, x, {-12, -9, -5}, {0.09028531024, 0.09858164532, 0.06248527659}, 2e-3); // RooFit
  const ff::dataset data = ff::generate(model, {.events = 1000, .seed = 1});
  const ff::fit_result result = tutorial::recovered(model, data);
  tutorial::check_plot(ff::plot(model, data, result, x));
  const ff::profile_scan profile = ff::scan(ff::likelihood{model, data}, result, alpha, {0.1, 0.5, 0.7});
  CHECK(profile.points[0].delta_nll > profile.points[1].delta_nll);
  CHECK(profile.points[1].delta_nll > profile.points[2].delta_nll);
}

TEST_CASE("rf706: a histogram is a density, in steps or interpolated", "[slow]") {
  const ff::observable x{"x", 0, 20};
  const auto of_order = [&](int order) {
    return ff::interpolated_histogram({{x, 5}}, numbers{9, 5, 4, 8, 20}, {.order = order});
  };
  // RooFit. Its order 2 is another curve, which does not keep the bins' contents.
  tutorial::check_density(of_order(0), x, {1, 7, 13}, {0.04891304348, 0.02717391304, 0.04347826087}, 1e-9);
  tutorial::check_density(of_order(1), x, {1, 7, 13}, {0.04891304348, 0.02581521739, 0.03804347826}, 1e-9);
  CHECK_THAT(value_of(ff::integral(of_order(2), {x.within({{4, 8}})})), near(5.0 / 46, 1e-5));

  const ff::dataset data = ff::generate(ff::polynomial(x, 0.01, -0.01, 0.0004), {.events = 2000, .seed = 1});
  const ff::pdf smooth = ff::interpolated_histogram({{x, 10}}, data, {.order = 2});
  tutorial::check_plot(ff::plot(smooth, data, tutorial::recovered(smooth, data), x));
}

TEST_CASE("rf707: kernels estimate a density in one observable and in two", "[slow]") {
  const ff::observable x{"x", 0, 20}, y{"y", 0, 20};
  numbers ramp;
  for (int i = 0; i < 200; ++i) ramp.push_back(20 * std::sqrt((i + 0.5) / 200));
  const ff::dataset sample = events(x, ramp);
  const std::vector<ff::mirror_at> both{ff::mirror_at::both};
  // RooFit, whose widths follow another rule.
  tutorial::check_density(ff::kernel_estimate(x, sample, {.mirror = both}), x, {5, 12, 20},
                          {0.02311100663, 0.06007110667, 0.09713970006}, 0.07);
  tutorial::check_density(ff::kernel_estimate(x, sample), x, {5, 12, 20},
                          {0.0250353187, 0.06242678683, 0.04678078163}, 0.07);
  tutorial::check_density(ff::kernel_estimate(x, sample, {.scale = 2, .mirror = both}), x, {5, 12, 20},
                          {0.02235677924, 0.05977441917, 0.094305416}, 0.07);

  const ff::pdf truth = ff::polynomial(x, 0.01, -0.01, 0.0004) * ff::polynomial(y, 0.01, 0.01, -0.0004);
  const ff::dataset data = ff::generate(truth, {.events = 1000, .seed = 1});
  const ff::pdf estimate = ff::kernel_estimate({x, y}, data, {.mirror = both});
  const ff::dataset centre{{x, numbers{10}}, {y, numbers{10}}};
  CHECK_THAT(tutorial::density_at(estimate, centre) / tutorial::density_at(truth, centre), near(1, 0.25));
  tutorial::check_plot(ff::plot(estimate, data, tutorial::recovered(estimate, data), y, {.bins = 10}));
}
