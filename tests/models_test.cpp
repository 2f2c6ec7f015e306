#include "support/checks.hpp"

TEST_CASE("parameters and observables are checked as they are declared") {
  CHECK_REFUSED(model_error, ff::parameter("sigma", -1, {.min = 0}), "'sigma'", "outside its limits");
  CHECK_REFUSED(model_error, ff::parameter("a", NAN), "'a'", "not finite");
  CHECK_REFUSED(model_error, ff::parameter("a", 0, {.min = 1, .max = -1}), "'a'", "min 1");
  CHECK_REFUSED(model_error, ff::observable("m", 2, 1), "'m'", "rising");
  CHECK_REFUSED(model_error, ff::observable("m", 0, infinity), "'m'", "finite");
  const ff::observable x{"x", 0, 10};
  CHECK_REFUSED(model_error, x.within({{0, 3}, {2, 5}}), "overlaps");
  CHECK_REFUSED(model_error, x.within({{9, 11}}), "outside the declared range");
  CHECK_REFUSED(model_error, ff::gaussian(x, 1, 0), "gaussian(x): sigma must be above 0");
  CHECK_REFUSED(model_error, ff::power_law(x, 2), "power_law(x): the start of the range");
  CHECK_REFUSED(model_error, ff::gaussian(x, x, 1), "own observable");
}

TEST_CASE("free parameters come in order of first appearance, and a name cannot be used twice") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter mean{"mean", 5};
  const ff::parameter width{"width", 1};
  const ff::parameter fraction{"fraction", 0.3};
  const ff::parameter shift{"shift", 2, {.fixed = true}};
  const ff::dataset data = events(x, {4, 7.5});
  const ff::likelihood like{
      ff::mix(fraction, ff::gaussian(x, mean, width), ff::gaussian(x, mean + shift, width * mean / 5)), data};
  CHECK(like.parameters() == std::vector{fraction, mean, width});
  CHECK(like.start() == numbers{0.3, 5, 1});
  CHECK_REFUSED(model_error, ff::likelihood(ff::gaussian(x, mean, ff::parameter{"mean", 1}), data),
                "two different parameters", "'mean'");
  CHECK_REFUSED(model_error, like + ff::constraint(ff::parameter{"width", 1}, 1, 1), "'width'");
  CHECK_REFUSED(usage_error, like.nll(numbers{1, 2}), "2 values", "'fraction', 'mean', 'width'");
}

TEST_CASE("sums and products nest, and outlive their parts", "[backend]") {
  const ff::observable x{"x", -20, 20};
  const ff::observable y{"y", 0, 2};
  const ff::likelihood like = [&] {
    const ff::parameter n{"n", 4};
    const auto three = ff::mix(0.2, ff::gaussian(x, 0, 1), 0.3, ff::gaussian(x, 1, 2), ff::uniform(x));
    const auto model = n * three * ff::polynomial(y, 1.0) +
                       2.0 * (3.0 * ff::uniform(y) + n * ff::uniform(y)) * ff::gaussian(x, -1, 1);
    return ff::likelihood{model, ff::dataset{{y, std::vector{0.5F}}, {x, std::array{0.3}}}};
  }();
  const double three = 0.2 * normal_density(0.3, 0, 1) + 0.3 * normal_density(0.3, 1, 2) + 0.5 / 40;
  CHECK_THAT(like.nll(), close_to(4 + 14 - std::log(4 * three * 1.5 / 4 + 14 * 0.5 * normal_density(0.3, -1, 1))));
}

TEST_CASE("a run-time sum is the sum of its terms") {
  const ff::observable x{"x", -50, 90};
  std::vector<decltype(1.0 * ff::uniform(x))> terms;
  double rate = 0;
  for (int i = 0; i < 40; ++i) {
    terms.push_back(ff::parameter{"n" + std::to_string(i), i + 1.0} * ff::gaussian(x, i, 2));
    rate += (i + 1) * normal_density(11.3, i, 2);
  }
  CHECK_THAT(ff::likelihood(ff::sum(terms), events(x, {11.3})).nll(), close_to(820 - std::log(rate)));
  CHECK_THAT(ff::log_density(ff::sum(terms), events(x, {11.3})).front(), close_to(std::log(rate / 820)));
  terms.clear();
  CHECK_REFUSED(model_error, ff::sum(terms), "at least one term");
}

TEST_CASE("factors on one observable are normalised together", "[backend]") {
  const ff::observable x{"x", -30, 30};
  const ff::observable y{"y", 0, 4};
  const ff::parameter n{"n", 3};
  const ff::parameter mean{"mean", 1};
  const ff::likelihood like{n * ff::gaussian(x, mean, 3) * ff::uniform(y) * ff::gaussian(x, 0, 4),
                            ff::dataset{{x, numbers{0.2}}, {y, numbers{1}}}};
  CHECK_THAT(like.nll(), close_to(3 - std::log(3 * normal_density(0.2, 0.64, 2.4) / 4)));
  check_derivatives(like, like.start());
}

TEST_CASE("what cannot be normalised is refused by name") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::dataset data{{x, numbers{0.5}}, {y, numbers{0.5}}};
  CHECK_REFUSED(model_error, ff::likelihood(ff::mix(0.5, ff::uniform(x), ff::uniform(y)), data), "'x'", "'y'",
                "same observables");
  CHECK_REFUSED(model_error, ff::likelihood(1.0 * ff::uniform(x) * ff::uniform(y) + 2.0 * ff::uniform(x), data),
                "same observables");
  CHECK_REFUSED(model_error, ff::likelihood(ff::gaussian(x, y, 1) * ff::gaussian(y, x, 1), data),
                "conditional on each other");
  CHECK_REFUSED(model_error,
                ff::likelihood(ff::mix(0.5, ff::uniform(x), ff::uniform(ff::observable{"x", 0, 2})), data), "'x'",
                "two ranges");
  CHECK_REFUSED(model_error, ff::likelihood(y * ff::uniform(x), data), "yield", "'y'");
  CHECK_REFUSED(data_error, ff::likelihood(ff::uniform(ff::observable{"x", 0, 2}), data), "'x'", "[0, 2]",
                "[0, 1]");
  CHECK_REFUSED(data_error, ff::likelihood(ff::uniform(ff::observable{"z", 0, 1}), data), "no column", "'z'");
}

TEST_CASE("a conditional shape is normalised for each event", "[backend]") {
  const ff::observable x{"x", -1, 2};
  const ff::observable error{"error", 0, 3};
  const ff::parameter scale{"scale", 1.2};
  const ff::parameter mean{"mean", 0.1};
  const auto model = ff::mix(0.1 + 0.2 * error, ff::uniform(x), ff::gaussian(x, mean, scale * error));
  const numbers xs{0.3, -0.8, 1.9};
  const numbers errors{0.05, 2.5, 0.7};
  const ff::likelihood like{model, ff::dataset{{x, xs}, {error, errors}}};
  double expected = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const double sigma = 1.2 * errors[i];
    const double flat = 0.1 + 0.2 * errors[i];
    expected -= std::log(flat / 3 + (1 - flat) * normal_density(xs[i], 0.1, sigma) /
                                        (normal_below(1.9 / sigma) - normal_below(-1.1 / sigma)));
  }
  CHECK_THAT(like.nll(), close_to(expected));
  check_derivatives(like, like.start());

  const ff::likelihood zero{model, ff::dataset{{x, xs}, {error, numbers{1, 0, 1}}}};
  CHECK(zero.nll() == infinity);
  CHECK(has(zero.explain(), "event 1"));
  CHECK(has(zero.explain(), "sigma must be above 0"));
}

TEST_CASE("sidebands share one normalisation, and integrals carry errors", "[backend]") {
  const ff::observable x{"x", 0, 10};
  const ff::observable sidebands = x.within({{9, 10}, {0, 1}});
  const ff::dataset data = events(sidebands, {0.5, 0.7, 5, 9.5, 10});
  CHECK(data.dropped() == 1);
  const ff::parameter n{"n", 1};
  const auto model = n * ff::uniform(sidebands);
  CHECK_THAT(ff::likelihood(model, data).nll(), close_to(1 + 4 * std::log(2)));
  const ff::fit_result result = ff::fit(model, data);
  CHECK_THAT(result[n].value, near(4, 1e-3));
  const ff::measurement between = ff::integral(model, result, {x.within({{1, 9}})});
  CHECK_THAT(between.value, near(16, 4e-3));
  CHECK_THAT(between.error, near(8, 0.04));
  CHECK_REFUSED(usage_error, ff::integral(model, result, {ff::observable{"y", 0, 1}}), "not in 'y'");
}

TEST_CASE("integrals over windows match independent ones") {
  const ff::observable x{"x", -12, 12};
  const ff::observable y{"y", 0.5, 1.5};
  const ff::fit_result none = ff::fit(ff::uniform(y), events(y, {1}));
  const ff::observable centre = x.within({{-1, 1}});
  const double expected = simpson([](double s) { return 2 * normal_below(1 / s) - 1; }, 0.5, 1.5);
  CHECK_THAT(ff::integral(ff::gaussian(x, 0, y) * ff::uniform(y), none, {centre}).value, near(expected, 1e-8));
  CHECK_THAT(
      ff::integral(7.0 * ff::gaussian(x, 0, 1) * ff::polynomial(y, 1.0), none, {centre, y.within({{1, 1.5}})})
          .value,
      close_to(7 * (2 * normal_below(1) - 1) * 1.125 / 2));

  // Each shape over two windows, against its own density over the whole range.
  const ff::observable whole{"z", 1, 5};
  const ff::observable parts = whole.within({{1, 1.5}, {3.5, 4.5}});
  for (const ff::pdf& shape :
       {ff::crystal_ball(whole, 3, 0.4, 1, 2), ff::double_crystal_ball(whole, 3, 0.4, 1, 2, 2, 4),
        ff::argus(whole, 3, -1), ff::argus(whole, 3, -1, 1.5), ff::bifurcated_gaussian(whole, 3, 1, 0.5),
        ff::breit_wigner(whole, 3, 0.5), ff::chebyshev(whole, 0.2, 0.3), ff::decay(whole, 1, 2, 0.5),
        ff::voigtian(whole, 3, 0.3, 0.4)}) {
    double sum = 0;
    for (const ff::interval window : parts.windows())
      for (const auto [at, weight] : ff::detail::gauss_legendre(200, window.lo, window.hi))
        sum += weight * std::exp(ff::log_density(shape, events(whole, {at})).front());
    INFO(shape);
    CHECK_THAT(ff::integral(shape, none, {parts}).value, near(sum, 1e-7));
  }
}
