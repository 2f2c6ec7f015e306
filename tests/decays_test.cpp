// Mixing decays and splines.
#include "../examples/decay_time.hpp"
#include "support/devices.hpp"

#include <fusefit/detail/math/complex_erfcx.hpp>

namespace {

struct hard_decay {
  double lo, hi, tau, delta_m, sigma, t, log_density;
};

// With delta_gamma = 0.2 / tau, sinh = 0.4, cos = 0.5 and sin = -0.3, from 120-digit arithmetic.
const std::vector<hard_decay> hard_decays{
    {-1, 10, 1.5, 17.77, 1e-09, 2e-09, -0.06019675612487063},
    {-1, 10, 1.5, 17.77, 1e-09, 7.3, -5.0809853930795805},
    {-1, 10, 1.5, 17.77, 0.04, -0.9, -257.20437681463244},
    {-5, 5, 1.5, 0.5, 0.04, -4.5, -6333.945430272819},
    {0, 3000, 1.5, 17.77, 0.04, 2900, -1740.78778641185},
    {-1, 10, 1.5, 5000, 0.04, 0.03, -0.7392711356383},
    {-1, 10, 1.5, 1000000.0, 1e-06, 3.1, -2.7343706617784536},
    {-1, 1, 1e-05, 300000.0, 0.1, 0.25, -1.7410926198062031},
    {2000, 2010, 1.5, 0.5, 0.1, 2003, -2.308343794397031},
    {-3e-12, 1e-11, 1.5e-12, 17770000000000.0, 4e-14, 1e-13, 26.75257384448602},
};

/// The rate that the tests of sides and resolutions use, at a true time.
double true_rate(double t, ff::decay_sides sides) {
  if ((t < 0 && sides == ff::decay_sides::positive) || (t > 0 && sides == ff::decay_sides::negative)) return 0;
  return std::exp(-std::abs(t) / 1.5) *
         (std::cosh(0.15 * t) + 0.4 * std::sinh(0.15 * t) + 0.5 * std::cos(3 * t) - 0.3 * std::sin(3 * t));
}

double smeared_rate(double t, ff::decay_sides sides, double bias, double sigma) {
  const auto product = [&](double u) { return true_rate(u, sides) * normal_density(t - u, bias, sigma); };
  const double from = t - bias - 8 * sigma;
  const double to = t - bias + 8 * sigma;
  return (from < 0 ? simpson(product, from, std::min(to, -1e-300), 300) : 0) +
         (to > 0 ? simpson(product, std::max(from, 1e-300), to, 300) : 0);
}

} // namespace

TEST_CASE("a mixing decay keeps its digits for a tiny resolution, a large frequency and far tails") {
  for (const hard_decay& c : hard_decays) {
    INFO(c.tau << ' ' << c.delta_m << ' ' << c.sigma << " at " << c.t);
    const ff::observable t{"t", c.lo, c.hi};
    const ff::parameter tau{"tau", c.tau}, delta_m{"delta_m", c.delta_m}, sigma{"sigma", c.sigma};
    const ff::pdf model = ff::b_decay(
        t, {.tau = tau, .delta_gamma = 0.2 / tau, .delta_m = delta_m, .sinh = 0.4, .cos = 0.5, .sin = -0.3},
        {0.0, sigma});
    const ff::likelihood like{model, events(t, {c.t})};
    CHECK_THAT(-like.nll(), close_to(c.log_density, 1e-11 + 1e-15 * c.delta_m * std::abs(c.t)));
    CHECK(like.hessian(like.start()).allFinite());
  }
}

TEST_CASE("a decay keeps the derivatives in its lifetime as that falls to 0") {
  // With a cosine of size c and a sine of size s, the true time has the mean tau + b tau², where
  // b = s delta_m / (1 + c), and the mean square 2 tau². The density is a Gaussian's Taylor series in those.
  const double c = GENERATE(0.0, 0.5);
  const double b = -0.6 * c * 3 / (1 + c);
  const double sigma = 0.1;
  const double u = 1.7;
  const ff::observable t{"t", -2, 2}, error{"error", 0.05, 0.2};
  for (const double start : {1e-9, 1e-13, 1e-30}) {
    INFO(c << ' ' << start);
    const ff::parameter tau{"tau", start};
    const ff::pdf model =
        ff::b_decay(t, {.tau = tau, .delta_gamma = 0.2, .delta_m = 3, .cos = c, .sin = -0.6 * c}, {0.0, error});
    const ff::likelihood like{model, {{t, numbers{u * sigma}}, {error, numbers{sigma}}}};
    CHECK_THAT(like.hessian(like.start())(0, 0), close_to((2 - u * u) / (sigma * sigma) - 2 * b * u / sigma, 1e-6));
  }
}

TEST_CASE("the slope of the complex error function holds on both sides of its change of formula") {
  using ff::detail::complex_of;
  for (const double angle : {0.0, 0.7, pi / 2}) {
    const auto slope = [&](double size) {
      const complex_of<double> z{size * std::cos(angle), size * std::sin(angle)};
      return ff::detail::complex_erfcx_slope(z, ff::detail::complex_erfcx(z));
    };
    CHECK((slope(20 - 1e-12) + -1.0 * slope(20 + 1e-12)).norm() < 1e-22 * slope(20).norm());
  }
}

TEST_CASE("each side of a decay, with each kind of resolution, is the convolution of its rate") {
  const ff::observable t{"t", -4, 5};
  for (const auto sides : {ff::decay_sides::positive, ff::decay_sides::negative, ff::decay_sides::both}) {
    const ff::decay_rate rate{
        .tau = 1.5, .delta_gamma = 0.3, .delta_m = 3, .sinh = 0.4, .cos = 0.5, .sin = -0.3, .sides = sides};
    const auto check = [&](const ff::resolution& blur, const std::function<double(double)>& expected) {
      const double norm = simpson(expected, -4, -1e-300, 200) + simpson(expected, 1e-300, 5, 200);
      for (const double at : {-2.0, -0.1, 0.0, 0.3, 4.0})
        CHECK_THAT(std::exp(ff::log_density(ff::b_decay(t, rate, blur), events(t, {at})).front()),
                   near(expected(at) / norm, 2e-7));
    };
    check({}, [&](double x) { return true_rate(x, sides); });
    check({0.7, {0.1, 0.3}, {-0.2, 0.8}}, [&](double x) {
      return 0.7 * smeared_rate(x, sides, 0.1, 0.3) + 0.3 * smeared_rate(x, sides, -0.2, 0.8);
    });
  }
}

TEST_CASE("a tagged decay with a width for each event has exact derivatives, and one normalisation", "[backend]") {
  const ff::observable t{"t", -1, 6}, error{"error", 0.05, 0.3};
  const ff::category tag{"tag", {{"Bbar", -1}, {"B", 1}}};
  const ff::parameter tau{"tau", 1.5}, gap{"gap", 0.2}, delta_m{"delta_m", 4}, c{"c", 0.5}, bias{"bias", 0.02},
      scale{"scale", 1.1};
  const ff::pdf model = ff::b_decay(
      {t, tag},
      {.tau = tau, .delta_gamma = gap, .delta_m = delta_m, .sinh = 0.3, .cos = c * (tag + 0.2), .sin = 0.3 * tag},
      {bias, scale * error});
  const ff::dataset data =
      ff::generate(model, {.events = 60, .seed = 1, .conditions = events(error, {0.06, 0.1, 0.29})});
  const ff::likelihood like{model, data};
  check_derivatives(like, like.start());

  double total = 0;
  for (const auto [x, weight] : ff::detail::gauss_legendre(120, -1, 6))
    for (const double logarithm :
         ff::log_density(model, {{t, numbers{x, x}}, {tag, numbers{-1, 1}}, {error, numbers{0.2, 0.2}}}))
      total += weight * std::exp(logarithm);
  CHECK_THAT(total, close_to(1, 1e-9));
}

TEST_CASE("a decay is normalised over tags that cancel its wave, and over tags with their own lifetimes") {
  const ff::observable t{"t", 0, 4};
  const ff::category tag{"tag", {{"Bbar", -1}, {"B", 1}}};
  const ff::dataset event{{t, numbers{0.7}}, {tag, numbers{1}}};
  const auto area = [](double tau) { return -tau * std::expm1(-4 / tau); };
  CHECK_THAT(ff::log_density(ff::b_decay({t, tag}, {.tau = 1.5, .delta_m = 3, .cos = 0.5 * tag}), event).front(),
             close_to(std::log((1 + 0.5 * std::cos(2.1)) / (2 * area(1.5))) - 0.7 / 1.5, 1e-13));
  CHECK_THAT(ff::log_density(ff::b_decay({t, tag}, {.tau = 1.5 + 0.5 * tag}), event).front(),
             close_to(-std::log(area(1) + area(2)) - 0.7 / 2, 1e-13));
}

TEST_CASE("a fast oscillation with an acceptance is normalised for widths that wash it out") {
  const ff::observable t{"t", 0.2, 12}, error{"error", 0.005, 0.3};
  const ff::category tag{"tag", {{"Bbar", -1}, {"B", 1}}};
  const ff::parameter tau{"tau", 1.5}, delta_m{"delta_m", 17.7};
  const ff::pdf model = ff::b_decay({t, tag}, {.tau = tau, .delta_m = delta_m, .cos = 0.7 * tag}, {0.0, error}) *
                        ff::polynomial(t, 0.3);
  numbers times, weights;
  for (const auto [x, weight] : ff::detail::gauss_legendre(120, 0.2, 12)) {
    ff::detail::append(times, {x, x});
    ff::detail::append(weights, {weight, weight});
  }
  numbers tags(times.size(), 1);
  for (std::size_t i = 0; i < tags.size(); i += 2) tags[i] = -1;
  const numbers logarithms = ff::log_density(model, {{t, times}, {tag, tags}, {error, numbers(times.size(), 0.2)}});
  double total = 0;
  for (std::size_t i = 0; i < times.size(); ++i) total += weights[i] * std::exp(logarithms[i]);
  CHECK_THAT(total, close_to(1, 1e-8));
}

TEST_CASE("a fit whose resolution runs into 0 without a limit, and gets far too small an error, is doubtful",
          "[slow]") {
  const ff::observable t{"t", -10, 10};
  const ff::category tag{"tag", {{"Bbar", -1}, {"B", 1}}};
  const ff::parameter tau{"tau", 1.5}, s{"s", 0.7}, bias{"bias", -0.2}, sigma{"sigma", 0.8};
  const ff::decay_rate rate{
      .tau = tau, .delta_gamma = 0.2, .delta_m = 0.5, .sinh = 0.3, .sin = s * tag, .sides = ff::decay_sides::both};
  const ff::pdf model = ff::b_decay({t, tag}, rate, {bias, sigma});
  const auto toy = ff::run_toy(model, {.seed = 1, .events = 1000}, 13); // one whose peak happens to be sharp
  const double rise =
      ff::fit({model, toy.data}, {.fixed = {{sigma, toy.result[sigma].error}}}).nll() - toy.result.nll();
  REQUIRE(rise < 0.1);
  CHECK(!toy.result.valid());
}

TEST_CASE("NVRTC compiles a mixing decay and a convolution", "[cuda][nvrtc]") {
  const ff::observable t{"t", -1, 6};
  const ff::parameter p{"p", 0.5};
  const auto model = ff::mix(0.5, ff::b_decay(t, {.tau = 1.5, .delta_m = p, .cos = 0.5}, {0.0, 0.1}),
                             ff::convolution(t, ff::breit_wigner(t, 2.0, 1.0), ff::gaussian(t, 0.0, p)));
  check_nvrtc_compiles(ff::likelihood{model, events(t, {1})});
}

TEST_CASE("a decay refuses what is no density") {
  const ff::observable t{"t", 0, 5};
  const ff::category tag{"tag", {"a", "b"}};
  CHECK_REFUSED(model_error, ff::b_decay(t, {.tau = -1.0}), "tau must be above 0");
  CHECK_REFUSED(model_error, ff::b_decay(t, {.tau = 1.0, .delta_gamma = -2.5}), "delta_gamma");
  CHECK_REFUSED(model_error, ff::b_decay(t, {.tau = 1.0}, {0.0, -0.1}), "sigma");
  CHECK_REFUSED(model_error, ff::b_decay({tag, t}, {.tau = 1.0}), "must be the time");
  CHECK_REFUSED(model_error, ff::b_decay(t, {.tau = 1.0, .cos = t}), "own observable");
  CHECK_REFUSED(model_error, ff::generate(ff::b_decay(t, {.tau = 1.0, .delta_m = 3.0, .cos = 1.2}), {.events = 1}),
                "negative");
}

TEST_CASE("a spline whose coefficients are a cubic's blossoms is that cubic", "[backend]") {
  // The coefficients of 1, x, x² and x³ are the symmetric functions of three neighbouring knots.
  const numbers knots{0, 0.4, 1, 2.5, 3};
  const numbers all{0, 0, 0, 0.4, 1, 2.5, 3, 3, 3};
  std::vector<ff::expression> c;
  for (std::size_t k = 0; k + 2 < all.size(); ++k) {
    const double u = all[k], v = all[k + 1], w = all[k + 2];
    c.push_back(ff::parameter{"c" + std::to_string(k),
                              1 + 0.5 * (u + v + w) / 3 - 0.3 * (u * v + v * w + u * w) / 3 + 0.1 * u * v * w});
  }
  const ff::observable x = ff::observable{"x", 0, 3}.within({{0, 0.7}, {1.2, 3}});
  const ff::dataset data = events(x, {0, 0.4, 0.6, 1.3, 2.5, 3});
  const ff::likelihood like{ff::spline(x, knots, c), data};
  CHECK_THAT(like.nll(), close_to(ff::likelihood(ff::polynomial(x, 0.5, -0.3, 0.1), data).nll()));
  CHECK_THAT(like.nll(), close_to(ff::plain_nll(ff::shapes::spline{x, knots, c}, data)));
  check_derivatives(like, like.start());

  CHECK_REFUSED(model_error, ff::spline(x, {0, 3}, c), "2 knots need 4 coefficients, not 7");
  CHECK_REFUSED(model_error, ff::spline(x, {0, 1, 1, 2, 3}, c), "knot 2");
  CHECK_REFUSED(model_error, ff::spline(x, {0, 1, 1.5, 2, 2.9}, c), "does not cover");
}

TEST_CASE("the decay-time analysis gives its expected values", "[slow]") {
  using namespace decay_time;
  const ff::likelihood like{model(), ff::read_csv(reference::file("decay_time.csv"), {t, tag, eta, t_error})};
  const ff::fit_result result = ff::fit(like);
  REQUIRE(result.valid());
  const auto rows = reference::rows_of("decay_time.expected.csv");
  REQUIRE(rows.size() == 1 + result.parameters().size());
  CHECK_THAT(like.nll(), near(reference::number(rows[0][1]), 1e-6));
  CHECK_THAT(result.nll(), near(reference::number(rows[0][2]), 1e-4));
  for (const auto& row : std::span{rows}.subspan(1)) {
    const double error = reference::number(row[3]);
    CHECK_THAT(result[row[0]].value, near(reference::number(row[2]), 0.05 * error));
    CHECK_THAT(result[row[0]].error, near(error, 0.03 * error));
  }
}
