#include "support/checks.hpp"

TEST_CASE("a user's Gaussian and exponential are the built-in ones", "[backend]") {
  const reference::model mass{"mass"};
  const auto peak = ff::shape(
      mass.m, [](auto m, auto mean, auto sigma) { return exp(-0.5 * square((m - mean) / sigma)); }, mass["mean"],
      mass["sigma"]);
  const auto fall =
      ff::shape(mass.m, [&](auto m) { return exp(mass["slope"] * m); }); // a captured parameter counts too
  check_agreement({ff::mix(mass["fsig"], peak, fall), mass.data()}, {mass.pdf(), mass.data()});
}

TEST_CASE("quadrature finds a narrow peak wherever it is") {
  const ff::observable x{"x", 0, 1000};
  const ff::parameter mean{"mean", 0};
  const ff::parameter width{"width", 1};
  const ff::parameter height{"height", 1};
  const auto bell = [](auto t, auto m, auto w, auto h) {
    return 1 + 0.001 * t + h * exp(-0.5 * square((t - m) / w));
  };
  const auto lorentz = [](auto t, auto m, auto w, auto h) { return 1 + h / (1 + square((t - m) / w)); };
  const ff::likelihood gauss{ff::shape(x, bell, mean, width, height), events(x, {0})};
  const ff::likelihood cauchy{ff::shape(x, lorentz, mean, width, height), events(x, {0})};
  random_stream random{5, 0};
  for (int trial = 0; trial < 40; ++trial) {
    const double m = 100 + 800 * random.uniform();
    const double w = std::pow(10, -5 * random.uniform());
    const double h = std::pow(10, 6 * random.uniform() - 2);
    INFO(m << ' ' << w << ' ' << h);
    CHECK_THAT(gauss.nll(numbers{m, w, h}), close_to(std::log(1500 + h * w * std::sqrt(2 * pi)), 1e-10));
    const double integral = 1000 + h * w * (std::atan((1000 - m) / w) + std::atan(m / w));
    CHECK_THAT(cauchy.nll(numbers{m, w, h}), close_to(std::log(integral / (1 + h / (1 + m * m / (w * w)))), 1e-10));
  }
}

TEST_CASE("quadrature copes with steps, roots and far tails") {
  const ff::observable x{"x", 0, 1};
  const auto at = [&](const ff::pdf& model, double value) {
    return ff::log_density(model, events(x, {value})).front();
  };
  CHECK_THAT(at(ff::shape(x, [](auto t) { return select(t < 0.3137, 2.0, 1.0); }), 0.9),
             near(-std::log(1.3137), 1e-10));
  CHECK_THAT(at(ff::shape(x, [](auto t) { return sqrt(1 - t * t); }), 0), near(-std::log(pi / 4), 1e-10));
  CHECK_THAT(at(ff::shape(x, [](auto t) { return pow(t, 0.3); }), 1), near(std::log(1.3), 1e-10));
  CHECK_THAT(at(ff::shape(x, [](auto t) { return exp(-5000 * (t + 1)); }), 0.5), close_to(std::log(5000) - 2500));
  CHECK_THAT(at(ff::shape(x, [](auto t) { return exp(-1e12 * square(t - 0.7)); }), 0.7),
             near(-std::log(std::sqrt(pi) * 1e-6), 1e-9));
}

TEST_CASE("quadrature says when it cannot reach its accuracy") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter pole{"pole", 0.4};
  const ff::likelihood like{ff::shape(x, [](auto t, auto p) { return 1 / square(t - p); }, pole), events(x, {0.9})};
  CHECK(like.nll() == infinity);
  CHECK(has(like.explain(), "shape(x): quadrature cannot reach"));
  CHECK(has(like.explain(), "'pole'"));
  CHECK_THAT(like.nll(numbers{-1}), close_to(std::log(0.5 * 1.9 * 1.9)));
}

TEST_CASE("a shape in two observables", "[backend]") {
  const ff::observable x{"x", -9, 9};
  const ff::observable y{"y", -9, 9};
  const ff::parameter rho{"rho", 0.6};
  const auto formula = [](auto u, auto v, auto r) {
    return exp(-(u * u - 2 * r * u * v + v * v) / (2 * (1 - r * r)));
  };
  const ff::likelihood like{ff::shape({x, y}, formula, rho), ff::dataset{{x, numbers{1}}, {y, numbers{0.5}}}};
  CHECK_THAT(like.nll(), close_to(std::log(2 * pi * 0.8) + (1 - 0.6 + 0.25) / 1.28, 1e-10));
  check_derivatives(like, like.start());
}

TEST_CASE("a shape with its antiderivative can be conditional") {
  const ff::observable t{"t", 0, 5};
  const ff::observable tau{"tau", 0.5, 2};
  const ff::with_antiderivative formulas{[](auto x, auto k) { return exp(-x / k); },
                                         [](auto x, auto k) { return -k * exp(-x / k); }};
  const ff::dataset data{{t, numbers{1}}, {tau, numbers{2}}};
  CHECK_THAT(ff::log_density(ff::shape(t, formulas, tau), data).front(),
             close_to(-0.5 - std::log(2 * -std::expm1(-2.5))));
}

TEST_CASE("an antiderivative that is not the formula's is refused") {
  const ff::observable x{"x", 0, 2};
  const auto rising = [](auto t, auto k) { return exp(k * t); };
  const ff::with_antiderivative wrong{rising, [](auto t, auto k) { return -exp(k * t) / (k * k); }};
  for (const double k : {-2.0, -1.0}) // at -1 it is right by chance
    CHECK_REFUSED(model_error, ff::shape(x, wrong, ff::parameter{"k", k}), "shape(x): the antiderivative is not",
                  "k = ");
  CHECK_REFUSED(model_error, ff::shape(x, wrong, -ff::observable{"k", 0.5, 2}), "the antiderivative is not");
  const ff::with_antiderivative torn{[](auto t) { return select(t < 1, 2.0, 1.0); },
                                     [](auto t) { return select(t < 1, 2 * t, t); }};
  CHECK_REFUSED(model_error, ff::shape(x, torn), "the antiderivative is not");

  const ff::with_antiderivative pole{[](auto t) { return 1 / sqrt(t); }, [](auto t) { return 2 * sqrt(t); }};
  CHECK_THAT(ff::log_density(ff::shape(x, pole), events(x, {1})).front(), close_to(-1.5 * std::log(2)));
}

TEST_CASE("a fit checks an antiderivative again at its minimum") {
  const ff::observable x{"x", -1, 1};
  const ff::with_antiderivative for_positive{[](auto t, auto k) { return 1 + k * t * t; },
                                             [](auto t, auto k) { return t + abs(k) * t * t * t / 3; }};
  const ff::parameter k{"k", 1, {.min = -0.9}};
  const ff::likelihood like{ff::shape(x, for_positive, k), events(x, {0.1, -0.5, 0.9})};
  CHECK(ff::fit(like + ff::constraint(k, 0.5, 0.01)).valid());
  const ff::fit_result outside = ff::fit(like + ff::constraint(k, -0.5, 0.01));
  CHECK(outside.status() == ff::fit_status::doubtful);
  CHECK(has(outside.message(), "the antiderivative is not"));
}

TEST_CASE("an antiderivative may be huge, or the same at both ends of a window") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter k{"k", 400};
  const ff::with_antiderivative rising{[](auto t, auto c) { return exp(c * t); },
                                       [](auto t, auto c) { return exp(c * t) / c; }};
  const ff::likelihood steep{ff::shape(x, rising, k), events(x, {0.999})};
  CHECK_THAT(steep.hessian(steep.start())(0, 0) * 400 * 400, close_to(1, 1e-8));

  const ff::observable windows = x.within({{0, 0.3}, {0.8, 1}});
  const ff::parameter mean{"mean", 0.2};
  const ff::with_antiderivative bell{[](auto t, auto m) { return exp(-400 * square(t - m)); },
                                     [](auto t, auto m) { return std::sqrt(pi) / 40 * erf(20 * (t - m)); }};
  const ff::dataset data = events(windows, {0.15, 0.22});
  check_agreement({ff::shape(windows, bell, mean), data},
                  {ff::gaussian(windows, mean, std::sqrt(1.0 / 800)), data});
}
