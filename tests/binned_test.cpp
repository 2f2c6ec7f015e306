// Histograms, templates with errors, and points with errors.
#include "support/checks.hpp"

namespace {

/// The histogram of the shared analyses, which is wider in its bins than in its peak.
struct coarse_peak {
  ff::observable m{"m", 2.8, 3.4};
  numbers counts{415, 419, 441, 504, 1189, 4126, 3193, 715, 350, 283, 263, 251};
  ff::binned_data data{{{m, 12}}, counts};
  ff::parameter n_sig{"n_sig", 8000}, n_bkg{"n_bkg", 4000};
  ff::parameter mean{"mean", 3.1}, sigma{"sigma", 0.03, {.min = 0}}, slope{"slope", -1};
  ff::extended_pdf model = n_sig * ff::gaussian(m, mean, sigma) + n_bkg * ff::exponential(m, slope);

  /// In closed form.
  [[nodiscard]] numbers means_at(const ff::fit_result& at) const {
    const auto peak = [&](double x) { return normal_below((x - at[mean].value) / at[sigma].value); };
    const auto rest = [&](double x) { return std::exp(at[slope].value * x); };
    numbers means;
    for (int i = 0; i < 12; ++i) {
      const double lo = 2.8 + 0.05 * i;
      means.push_back(at[n_sig].value * (peak(lo + 0.05) - peak(lo)) / (peak(3.4) - peak(2.8)) +
                      at[n_bkg].value * (rest(lo + 0.05) - rest(lo)) / (rest(3.4) - rest(2.8)));
    }
    return means;
  }
};

void check_estimates(const ff::fit_result& result,
                     const std::vector<std::tuple<const char*, double, double>>& table) {
  INFO(result);
  REQUIRE(result.valid());
  for (const auto& [name, value, error] : table) {
    CHECK_THAT(result[name].value, near(value, 0.02 * error));
    CHECK_THAT(result[name].error, near(error, 0.005 * error));
  }
}

/// A model's binned NLL against Simpson's rule on its own unbinned density, which takes no integral over a bin.
void check_bins_of(const ff::pdf& shape, const ff::observable& x, const numbers& edges, double tolerance = 1e-8) {
  INFO(shape);
  constexpr int steps = 4000;
  numbers counts;
  double expected = 0;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    numbers places;
    for (int k = 0; k <= steps; ++k)
      places.push_back(std::lerp(edges[i - 1], edges[i], std::clamp(1.0 * k / steps, 1e-13, 1 - 1e-13)));
    const numbers logarithms = ff::log_density(shape, events(x, places));
    const double share =
        simpson([&](double k) { return std::exp(logarithms[static_cast<std::size_t>(std::lround(k))]); }, 0, steps,
                steps) *
        (edges[i] - edges[i - 1]) / steps;
    counts.push_back(share > 0 ? 1 + static_cast<double>(i % 3) : 0);
    expected -= share > 0 ? counts.back() * std::log(share) : 0;
  }
  const ff::likelihood like = ff::binned_likelihood(shape, {{{x, edges}}, counts});
  CHECK_THAT(like.nll(), close_to(expected, tolerance));
  if (!like.parameters().empty()) check_derivatives(like, like.start(), 1e-5);
}

} // namespace

TEST_CASE("a coarse histogram gives the independent fits, by Poisson and by chi-square", "[backend]") {
  const coarse_peak p;
  const ff::likelihood poisson = ff::binned_likelihood(p.model, p.data);
  const ff::fit_result result = ff::fit(poisson);
  CHECK_THAT(result.nll(), near(-78421.8937, 1e-4));
  CHECK(result.events() == 12149);
  check_estimates(result, {{"n_sig", 7866.6, 102.2},
                           {"n_bkg", 4282.4, 82.88},
                           {"mean", 3.092526, 0.000515},
                           {"sigma", 0.034860, 0.000499},
                           {"slope", -1.0028, 0.0916}});

  double deviance = 0;
  for (std::size_t i = 0; const double mean : p.means_at(result)) {
    deviance += 2 * (mean - p.counts[i] + p.counts[i] * std::log(p.counts[i] / mean));
    ++i;
  }
  CHECK_THAT(ff::chi_square(poisson, result).statistic, close_to(deviance, 1e-9));
  CHECK(ff::chi_square(poisson, result).degrees_of_freedom == 7);

  const ff::likelihood squares = ff::binned_likelihood(p.model, p.data, {.method = ff::bin_method::chi_square});
  const ff::fit_result least = ff::fit(squares, {.on_device = true});
  CHECK_THAT(2 * least.nll(), near(25.7522, 1e-4));
  CHECK_THAT(ff::chi_square(squares, least).statistic, near(25.7522, 1e-4));
  check_estimates(least, {{"n_sig", 7874.1, 101.6},
                          {"n_bkg", 4249.2, 81.89},
                          {"mean", 3.092541, 0.000510},
                          {"sigma", 0.034865, 0.000493},
                          {"slope", -0.9926, 0.0883}});
  check_agreement(squares,
                  ff::binned_likelihood(p.model, p.data, {ff::bin_method::chi_square, ff::backend{"reference"}}));
}

TEST_CASE("a multinomial fit has the shape of the Poisson fit") {
  const coarse_peak p;
  const ff::parameter f{"f", 0.5, {.min = 0, .max = 1}};
  const ff::pdf shape = ff::mix(f, ff::gaussian(p.m, p.mean, p.sigma), ff::exponential(p.m, p.slope));
  const ff::likelihood like = ff::binned_likelihood(shape, p.data);
  const ff::fit_result result = ff::fit(like);
  check_estimates(result, {{"mean", 3.092526, 0.000515}, {"slope", -1.0028, 0.0916}});
  CHECK_THAT(result[f].value, near(7866.6 / 12149, 1e-4));
  CHECK_THAT(result.nll(), near(-78421.8937 - 12149 * (1 - std::log(12149)), 1e-3));
  CHECK(ff::chi_square(like, result).degrees_of_freedom == 7);
  for (const auto method : {ff::bin_method::multinomial, ff::bin_method::chi_square})
    for (const ff::any_model& model : {ff::any_model{shape}, ff::any_model{p.model}}) {
      const ff::likelihood other = ff::binned_likelihood(model, p.data, {method});
      check_derivatives(other, other.start());
    }
  CHECK_REFUSED(model_error, ff::binned_likelihood(shape, p.data, {ff::bin_method::poisson}), "no yields");
}

TEST_CASE("every kind of shape is integrated over unequal bins") {
  const ff::observable x{"x", 1, 5};
  const numbers edges{1, 1.1, 1.5, 2, 2.2, 2.3, 2.7, 3, 3.5, 4, 4.2, 4.6, 5};
  const ff::parameter a{"a", 2.45}, b{"b", 0.4}, c{"c", -0.3};
  check_bins_of(ff::gaussian(x, a, 0.2 * b), x, {1, 1.9, 2.2, 2.3, 2.7, 2.9, 5}, 1e-6);
  for (const ff::pdf& shape :
       {ff::crystal_ball(x, a, b, 1.1, 3 + c), ff::crystal_ball(x, 2.5, 0.4, 1 + c, 3.0), ff::chebyshev(x, b, c),
        ff::breit_wigner(x, a, b), ff::power_law(x, a), ff::decay(x, a, 1.5, b), ff::voigtian(x, a, b, 0.3),
        ff::voigtian(x, 2.0, 0.3, 0.3), ff::kernel_estimate(x, events(x, {1.2, 2, 2.4, 3.3, 4})),
        ff::gamma_shape(x, a, b, 0.0), ff::spline(x, {1, 2.5, 5}, {1.0, a, b, 2.0, 1.0}),
        ff::histogram(x, {1, 2, 3, 5}, {3, 0, 2}), ff::pdf{ff::gaussian(x, a, 1.0) * ff::exponential(x, c)},
        ff::convolution(x, ff::breit_wigner(x, a, b), ff::gaussian(ff::observable{"r", -2, 2}, 0.0, 0.2))})
    check_bins_of(shape, x, edges);
  check_bins_of(ff::argus(x, 3.7, c), x, edges, 1e-5); // Simpson's rule is slow at the root
}

TEST_CASE("bins in two and three observables, with a condition among the factors") {
  const ff::observable x{"x", 0, 2}, y{"y", 0, 1}, z{"z", -1, 1};
  const ff::parameter k{"k", -0.7}, a{"a", 0.4}, n{"n", 50};
  const numbers along_x{0, 0.5, 2}, along_y{0, 0.2, 0.7, 1}, along_z{-1, 0, 1};
  const auto in_x = [](double lo, double hi) {
    return (std::exp(-0.7 * hi) - std::exp(-0.7 * lo)) / std::expm1(-1.4);
  };
  numbers counts;
  double separate = 50;
  double joint = 50;
  for (std::size_t i = 0; i < 2; ++i)
    for (std::size_t j = 0; j < 3; ++j)
      for (std::size_t l = 0; l < 2; ++l) {
        const double count = counts.emplace_back(static_cast<double>((i + 2 * j + 3 * l) % 5));
        const double width = along_y[j + 1] - along_y[j];
        const double middle = along_y[j] + width / 2;
        const double side = l == 0 ? -0.25 : 0.25;
        const double rest = 50 * in_x(along_x[i], along_x[i + 1]) * width;
        separate -= count * std::log(rest * (0.5 + 0.4 * side));
        joint -= count * std::log(rest * (0.5 + 0.4 * side * middle));
      }
  const ff::binned_data data{{{x, along_x}, {y, along_y}, {z, along_z}}, counts};
  CHECK_THAT(ff::binned_likelihood(n * (ff::polynomial(z, a) * ff::uniform(y) * ff::exponential(x, k)), data).nll(),
             close_to(separate));
  for (const ff::pdf& rest : {ff::pdf{ff::polynomial(z, a * y) * ff::uniform(y)},
                              ff::shape({z, y}, [](auto zz, auto yy, auto aa) { return 1 + aa * zz * yy; }, a)}) {
    const ff::likelihood like = ff::binned_likelihood(n * (ff::exponential(x, k) * rest), data);
    CHECK_THAT(like.nll(), close_to(joint, 1e-10));
    check_derivatives(like, like.start());
  }
  CHECK_REFUSED(data_error, ff::binned_likelihood(ff::uniform(x), data), "density in 'x'", "'x', 'y', 'z'");
  CHECK_REFUSED(model_error, ff::binned_likelihood(ff::polynomial(z, a * y), {{{z, 1}}, numbers{3}}),
                "conditional on 'y'");
}

TEST_CASE("many narrow bins take a fixed rule, which a fit checks") {
  const ff::observable x{"x", -3, 3}, y{"y", -1, 1};
  const ff::parameter width{"width", 0.5, {.min = 0}}, tilt{"tilt", 0.3};
  const ff::pdf bell = ff::shape(x, [](auto u, auto w) { return exp(-0.5 * square(u / w)); }, width);
  const ff::binned_data line{{{x, 3000}}, ff::generate(bell, {.events = 5000})};
  check_agreement(ff::binned_likelihood(bell, line), ff::binned_likelihood(ff::gaussian(x, 0.0, width), line),
                  1e-8);

  const ff::pdf leaning = ff::polynomial(y, tilt * x) * bell;
  const ff::binned_data plane{{{x, 100}, {y, 60}}, ff::generate(leaning, {.events = 5000})};
  double expected = 0;
  for (std::size_t cell = 0; cell < 6000; ++cell) {
    const double lo = -3 + 0.06 * static_cast<double>(cell / 60 % 100); // NOLINT(bugprone-integer-division)
    const double middle = -1 + (static_cast<double>(cell % 60) + 0.5) / 30;
    const double share = normal_below((lo + 0.06) / 0.5) - normal_below(lo / 0.5);
    const double moment = 0.25 * (normal_density(lo, 0, 0.5) - normal_density(lo + 0.06, 0, 0.5));
    if (const double count = plane.contents()[cell]; count > 0)
      expected -= count * std::log((share + 0.3 * middle * moment) / 60 / (1 - 2 * normal_below(-6)));
  }
  CHECK_THAT(ff::binned_likelihood(leaning, plane).nll(), close_to(expected, 1e-11));

  const ff::binned_data needle{{{x, 300}}, ff::generate(bell, {.events = 5000, .at = {{width, 0.003}}})};
  const ff::parameter f{"f", 0.5, {.min = 0, .max = 0.9}};
  const ff::fit_result result = ff::fit(ff::binned_likelihood(ff::mix(f, bell, ff::uniform(x)), needle));
  CHECK(!result.valid());
  CHECK(has(result.message(), "too sharp for the fixed rule"));
}

TEST_CASE("a count far out in a tail keeps its logarithm, and one beyond the support is named") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter mean{"mean", 0};
  const ff::binned_data far{{{x, {-50, 40, 50}}}, {0, 1}};
  // The tail beyond 40 sigma, from its asymptotic series.
  CHECK_THAT(ff::binned_likelihood(ff::gaussian(x, mean, 1.0), far).nll(),
             near(800 + std::log(40 * std::sqrt(2 * pi) / (1 - 1 / 1600.0 + 3 / 2560000.0)), 1e-8));
  const ff::likelihood like = ff::binned_likelihood(ff::histogram(x, {-50, 0, 50}, {1, 0}), far);
  CHECK(like.nll() == infinity);
  CHECK(has(like.explain(), "bin 1 (x from 40 to 50)"));
}

TEST_CASE("weighted bins have sandwich errors, and empty ones take part", "[backend]") {
  const ff::observable x{"x", 0, 3};
  const ff::parameter n{"n", 5};
  const ff::dataset weighted{{x, numbers{0.5, 0.6, 1.5, 1.6}}, ff::weights(numbers{1, 1, 2, 4})};
  const ff::binned_data data{{{x, 3}}, weighted};
  CHECK(data.contents() == numbers{2, 6, 0});
  CHECK(data.variances() == numbers{2, 20, 0});
  check_estimates(ff::fit(ff::binned_likelihood(n * ff::uniform(x), data)), {{"n", 8, std::sqrt(22)}});

  // Beside weighted events, a count of 9 has the variance 9, and not 81.
  const ff::likelihood both = ff::likelihood{n * ff::uniform(x), weighted} +
                              ff::binned_likelihood(n * ff::uniform(x), {{{x, 1}}, numbers{9}});
  check_estimates(ff::fit(both), {{"n", 8.5, std::sqrt(22 + 9) / 2}});

  // An empty bin has the error of one event: the mean of 4, 9 and 0 with the variances 4, 9 and 1.
  const double weight = 1 / 4.0 + 1 / 9.0 + 1;
  check_estimates(
      ff::fit(ff::binned_likelihood(n * ff::uniform(x), {{{x, 3}}, {4, 9, 0}}, {ff::bin_method::chi_square})),
      {{"n", 3 * 2 / weight, 3 / std::sqrt(weight)}});
}

TEST_CASE("weighted histograms give unit pulls and uniform p-values", "[slow]") {
  const ff::observable x{"x", 0, 4};
  const ff::parameter n{"n", 500}, k{"k", -0.5};
  const auto model = n * ff::exponential(x, k);
  constexpr int toys = 300;
  double squares = 0;
  double p_values = 0;
  for (std::uint64_t seed = 0; seed < toys; ++seed) {
    const ff::dataset plain = ff::generate(model, {.seed = seed});
    random_stream random{seed, 1};
    numbers w(plain.size());
    for (double& weight : w) weight = -std::log(random.uniform());
    const ff::likelihood like = ff::binned_likelihood(model, {{{x, 15}}, plain.with_weights(w)});
    const ff::fit_result result = ff::fit(like);
    squares += std::pow((result[k].value + 0.5) / result[k].error, 2) / toys;
    p_values += ff::chi_square(like, result).p_value / toys;
  }
  CHECK_THAT(squares, near(1, 0.25));
  CHECK_THAT(p_values, near(0.5, 0.06));
}

TEST_CASE("the p-value of many sparse bins tells a true model from a wrong one") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter n{"n", 1000};
  const auto p_value = [&](const ff::extended_pdf& truth, std::size_t bins) {
    const ff::likelihood like =
        ff::binned_likelihood(n * ff::uniform(x), {{{x, bins}}, ff::generate(truth, {.seed = 1})});
    return ff::chi_square(like, ff::fit(like)).p_value;
  };
  for (const double events : {1000.0, 20'000.0, 100'000.0})
    CHECK_THAT(p_value(events * ff::uniform(x), 10'000), near(0.5, 0.495));
  CHECK(p_value(200.0 * ff::exponential(x, -0.3), 2000) < 1e-6);
  CHECK(std::isnan(p_value(2.0 * ff::uniform(x), 100)));
  const ff::fit_result biased =
      ff::fit(ff::binned_likelihood(n * ff::uniform(x), {{{x, 4}}, {2, 5, 3, 1}}, {ff::bin_method::chi_square}));
  CHECK(has(biased.summary(), "too few events for a chi-square"));
}

TEST_CASE("a fit that makes an empty bin negative is not valid") {
  const ff::observable x{"x", 0, 2};
  const ff::parameter n{"n", 1, {.min = -3}};
  const auto model = n * ff::histogram(x, {0, 1}) + 10.0 * ff::histogram(x, {9, 1});
  const ff::fit_result result = ff::fit(ff::binned_likelihood(model, {{{x, 2}}, {9, 0}}));
  CHECK(result.status() == ff::fit_status::negative_density);
  CHECK(has(result.message(), "bin 1"));
}

TEST_CASE("bins outside the range are counted as dropped, and bad ones are refused") {
  const ff::observable x{"x", 0, 4};
  const ff::observable sides = x.within({{0, 1}, {3, 4}});
  const ff::binned_data data{{{sides, {-1, 0, 1, 2, 3.0000001, 4}}}, {1, 10, 20, 30, 14}};
  CHECK(data.contents() == numbers{0, 10, 0, 0, 14});
  CHECK(data.events() == 24);
  CHECK(data.dropped() == 51);
  const ff::parameter n{"n", 20};
  CHECK_THAT(ff::binned_likelihood(n * ff::uniform(sides), data).nll(), close_to(20 - 24 * std::log(10)));

  const ff::binned_data straddling{{{sides, 3}}, events(x, {0, 1, 2, 3, 4, 4})};
  CHECK(straddling.contents() == numbers{2, 0, 3});
  CHECK(straddling.dropped() == 1);
  CHECK_THAT(ff::binned_likelihood(ff::uniform(sides), straddling).nll(), close_to(5 * std::log(2)));

  using bins = ff::binned_data;
  CHECK_REFUSED(data_error, (bins{{{x, 2}}, {3, -1}}), "bin 1 (x from 2 to 4)", "negative");
  CHECK_REFUSED(data_error, (bins{{{x, 2}}, {3, NAN}}), "bin 1", "not finite");
  CHECK_REFUSED(data_error, (bins{{{x, {0, 3, 2, 4}}}, {1, 1, 1}}), "edge 2", "above the one before");
  CHECK_REFUSED(data_error, (bins{{{x, {0, 1, 2}}}, {1, 1}}), "does not cover");
  CHECK_REFUSED(data_error, (bins{{{sides, 3}}, {1, 1, 1}}), "only partly");
  CHECK_REFUSED(data_error, (bins{{{x, 2}}, {1, 1, 1}}), "2 bins, but 3 contents");
  CHECK_REFUSED(data_error, (bins{{{x, 2}}, {1, 1}, {1, 0}}), "variance 0");
  CHECK_REFUSED(data_error, (bins{{{x, 2}, {x, 2}}, {1, 1, 1, 1}}), "twice");
  CHECK_REFUSED(data_error, (bins{{{x, 10'000}, {{"y", 0, 1}, 10'000}}, numbers{}}), "at most");
  CHECK_REFUSED(data_error, ff::binned_likelihood(ff::uniform(x), data), "range");
  CHECK_REFUSED(model_error,
                ff::binned_likelihood(ff::voigtian(x, n / 10, 1e-5, 1e-5), {{{x, 3000}}, numbers(3000)}),
                "quadrature", "fewer bins");
}

TEST_CASE("Barlow and Beeston's factor is the one that a fit would find") {
  const ff::observable x{"x", 0, 3};
  const numbers seen{30, 0, 55}, first{20, 3, 5}, second{4, 2, 30}, second_variances{2, 3, 40};
  const ff::parameter a{"a", 40}, b{"b", 50};
  const ff::pdf finer = ff::histogram(ff::binned_data{{{x, {0, 0.5, 1, 2, 3}}}, {12, 8, 3, 5}});
  const auto model = a * finer + b * ff::histogram(ff::binned_data{{{x, 3}}, second, second_variances});
  const ff::binned_options options{.method = ff::bin_method::barlow_beeston};
  const ff::likelihood like = ff::binned_likelihood(model, {{{x, 3}}, seen}, options);
  double expected = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const double mean = 40 * first[i] / 28 + 50 * second[i] / 36;
    const double k =
        mean * mean / (std::pow(40.0 / 28, 2) * first[i] + std::pow(50.0 / 36, 2) * second_variances[i]);
    double least = infinity;
    for (int step = 1; step < 30'000; ++step) {
      const double factor = step * 1e-4;
      least =
          std::min(least, factor * mean - seen[i] * std::log(factor * mean) + k * (factor - 1 - std::log(factor)));
    }
    expected += least;
  }
  CHECK_THAT(like.nll(), near(expected, 1e-6));
  check_derivatives(like, like.start());

  // One template of 50 events for 200 in the data: the two errors add.
  const auto alone = a * ff::histogram(ff::binned_data{{{x, 1}}, numbers{50}});
  check_estimates(ff::fit(ff::binned_likelihood(alone, {{{x, 1}}, numbers{200}}, options)),
                  {{"a", 200, 200 * std::sqrt(1 / 200.0 + 1 / 50.0)}});
  CHECK_REFUSED(model_error, ff::binned_likelihood(alone, {{{x, 3}}, seen}, options), "within one bin");
  CHECK_REFUSED(model_error, ff::binned_likelihood(a * ff::uniform(x), {{{x, 3}}, seen}, options),
                "no template with errors");
  CHECK_REFUSED(model_error,
                ff::binned_likelihood(model + b * (finer * ff::exponential(x, 0.1)), {{{x, 3}}, seen}, options),
                "lost its errors");
  CHECK_REFUSED(data_error, ff::binned_likelihood(model, {{{x, 3}}, seen, seen}, options), "without weights");
}

TEST_CASE("fits with small templates cover only with their errors", "[slow]") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter s{"s", 500}, b{"b", 1500};
  const ff::pdf peak = ff::gaussian(x, 0.5, 0.15), slope = ff::exponential(x, -1.0);
  constexpr int toys = 300;
  std::array<double, 2> squares{};
  for (std::uint64_t seed = 0; seed < toys; ++seed) {
    const auto simulated = [&](const ff::pdf& shape, std::uint64_t stream) {
      return ff::histogram(ff::binned_data{{{x, 12}}, ff::generate(700.0 * shape, {.seed = seed + stream})});
    };
    const auto model = s * simulated(peak, 1000) + b * simulated(slope, 2000);
    const ff::binned_data data{{{x, 12}}, ff::generate(s * peak + b * slope, {.seed = seed})};
    for (std::size_t i = 0; const auto method : {ff::bin_method::poisson, ff::bin_method::barlow_beeston}) {
      const ff::estimate found = ff::fit(ff::binned_likelihood(model, data, {method}))[s];
      squares[i++] += std::pow((found.value - 500) / found.error, 2) / toys;
    }
  }
  CHECK(squares[0] > 2);
  CHECK_THAT(squares[1], near(1, 0.25));
}

TEST_CASE("least squares solves the normal equations, even through every point", "[backend]") {
  const ff::observable x{"x", 0, 2000}, y{"y", -1e9, 1e9}, error{"error", 0, 10};
  const ff::parameter a{"a", 0}, b{"b", 0};
  const numbers xs{1001, 1002, 1003, 1004, 1006}, errors{0.1, 0.2, 0.2, 0.3, 0.5};
  for (const numbers& ys : {numbers{2.9, 5.2, 6.8, 9.3, 12.1}, numbers{3, 5, 7, 9, 13}}) {
    std::array<double, 5> sums{}; // of 1, u, u², y and u y, with u = x - 1000
    for (std::size_t i = 0; i < xs.size(); ++i)
      for (std::size_t k = 0;
           const double term : {1.0, xs[i] - 1000, std::pow(xs[i] - 1000, 2), ys[i], (xs[i] - 1000) * ys[i]})
        sums[k++] += term / (errors[i] * errors[i]);
    const double determinant = sums[0] * sums[2] - sums[1] * sums[1];
    const ff::likelihood like = ff::least_squares(a + b * x, {{x, xs}, {y, ys}, {error, errors}}, y, error);
    const ff::fit_result result = ff::fit(like);
    check_estimates(
        result, {{"b", (sums[0] * sums[4] - sums[1] * sums[3]) / determinant, std::sqrt(sums[0] / determinant)}});
    CHECK_THAT(ff::chi_square(like, result).statistic, near(2 * result.nll(), 1e-9));
    CHECK(ff::chi_square(like + ff::constraint(b, 2, 1), ff::fit(like + ff::constraint(b, 2, 1)))
              .degrees_of_freedom == 4);
  }
  const ff::dataset points{{x, numbers{1, 2, 3}}, {y, numbers{2, 3, 7}}, {error, numbers{1, 0, 1}}};
  const ff::likelihood curved = ff::least_squares(exp(a + b * x), points, y, sqrt(1 + square(0.3 * b)));
  check_derivatives(curved, {0.2, 0.5});
  CHECK(has(ff::least_squares(a + log(x - 1), points, y, 1.0).explain(), "point 0 (x = 1"));
  CHECK_REFUSED(data_error, ff::least_squares(a, points, y, error), "point 1", "above 0");
  CHECK_REFUSED(model_error, ff::least_squares(a, points, y, 1 + b), "only the error depends on 'b'");
  CHECK_REFUSED(model_error, ff::least_squares(a * y, points, y, 1.0), "measured value");
}

TEST_CASE("binned and unbinned terms add up") {
  const coarse_peak p;
  const ff::likelihood bins = ff::binned_likelihood(p.model, p.data);
  const ff::likelihood rows{ff::gaussian(p.m, p.mean, p.sigma), events(p.m, {3.05, 3.1, 3.12})};
  const ff::likelihood both = bins + rows;
  CHECK_THAT(both.nll(), close_to(bins.nll() + rows.nll()));
  CHECK(both.events() == 12152);
  check_derivatives(both, both.start());
  CHECK_REFUSED(usage_error, ff::chi_square(both, ff::fit(both)), "not binned");
}

TEST_CASE("the plot of a histogram scales unequal bins to the narrowest") {
  const ff::observable x{"x", 0, 3}, y{"y", 0, 1};
  const ff::parameter n{"n", 20};
  const auto model = n * (ff::uniform(x) * ff::uniform(y));
  const ff::binned_data data{{{x, {0, 1, 3}}, {y, 2}}, {4, 8, 7, 11}};
  const ff::fit_result result = ff::fit(ff::binned_likelihood(model, data));
  const ff::figure shown = ff::plot(model, data, result, x, {.band = 1});
  CHECK(series_of(shown, "Data")[0][3] == 12);
  CHECK(series_of(shown, "Data")[1][3] == 9);
  for (const numbers& row : series_of(shown, "Fit")) CHECK_THAT(row[3], near(10, 1e-3));
  CHECK(series_of(ff::plot(model, data, result, y), "Data")[1][3] == 19);
  CHECK_REFUSED(usage_error, ff::plot(model, data, result, x, {.cuts = {y.within({{0, 0.5}})}}), "no cuts");
}
