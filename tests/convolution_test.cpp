#include "support/checks.hpp"

namespace {

/// The same density at many points of the range, and the same derivatives.
void check_same_density(const ff::pdf& found, const ff::pdf& expected, const ff::observable& x, numbers at = {}) {
  for (int i = 0; i <= 40; ++i) at.push_back(std::lerp(x.min(), x.max(), i / 40.0));
  const numbers logarithms = ff::log_density(found, events(x, at));
  for (std::size_t i = 0; const double logarithm : ff::log_density(expected, events(x, at))) {
    INFO("at " << at[i]);
    CHECK_THAT(logarithms[i++], near(logarithm, 3e-9 + 1e-13 * std::abs(logarithm)));
  }
  const ff::dataset data = ff::generate(expected, {.events = 50, .seed = 1});
  const ff::likelihood like{found, data};
  const ff::likelihood exact{expected, data};
  REQUIRE(like.parameters() == exact.parameters());
  if (!like.parameters().empty()) CHECK(disagreement(like, exact) < 1e-6);
}

ff::pdf z_peak(const ff::observable& m, const ff::expression& shift, const ff::expression& sigma) {
  return ff::convolution(m, ff::breit_wigner(m, 91.1876, 2.4952),
                         ff::crystal_ball(ff::observable{"r", -30, 15}, shift, sigma, 1.3, 3.0));
}

} // namespace

TEST_CASE("a Breit-Wigner and a Crystal Ball give the reference values, and repeat their bits", "[backend]") {
  const ff::observable m{"m", 60, 110};
  const ff::parameter shift{"shift", 0}, sigma{"sigma", 1.5};
  const ff::likelihood like{z_peak(m, shift, sigma), events(m, {61, 91, 109})};
  const double first = like.nll();
  CHECK_THAT(first, near(7.49623669 + 1.93303750 + 6.67300398, 2e-8));
  const Eigen::VectorXd gradient = like.gradient(like.start());
  CHECK_THAT(gradient(1), near((like.nll(numbers{0, 1.501}) - like.nll(numbers{0, 1.499})) / 0.002, 1e-5));
  CHECK(like.hessian(numbers{0.3, 1.2}).allFinite());
  CHECK(like.nll() == first);
  CHECK(like.gradient(like.start()) == gradient);
  CHECK(has(like.describe(), "convolution(m): tabulated in each call"));
  CHECK(has(like.explain(numbers{0, -1}), "sigma must be above 0"));
}

TEST_CASE("the Z peak of the public data gives the reference fit", "[slow]") {
  const auto file = std::filesystem::path{FUSEFIT_SHARED_DIR} / "data" / "dimuon_mass.csv";
  if (!exists(file)) {
    WARN("skipped: there is no " << file);
    return;
  }
  const ff::observable m{"M", 60, 110};
  const ff::parameter n_sig{"n_sig", 300}, n_bkg{"n_bkg", 400}, shift{"shift", 0}, sigma{"sigma", 1.5},
      slope{"slope", -0.03};
  const ff::fit_result result =
      ff::fit(n_sig * z_peak(m, shift, sigma) + n_bkg * ff::exponential(m, slope), ff::read_csv(file, {m}));
  REQUIRE(result.valid());
  CHECK_THAT(result.nll(), near(-1218.8700, 1e-4));
  for (const auto& [p, value, error] : {std::tuple{n_sig, 285.57, 23.05},
                                        {n_bkg, 383.43, 25.08},
                                        {shift, 0.0217, 0.2031},
                                        {sigma, 1.3263, 0.2337},
                                        {slope, -0.026876, 0.004386}}) {
    CHECK_THAT(result[p].value, near(value, 0.05 * error));
    CHECK_THAT(result[p].error, near(error, 0.03 * error));
  }
}

TEST_CASE("convolutions that have a closed form give it, far into their tails") {
  const ff::observable x{"x", -10, 20};
  const ff::parameter mean{"mean", 1}, width{"width", 0.4}, sigma{"sigma", 0.3};
  const ff::pdf blur = ff::gaussian(x, 0.0, sigma);
  check_same_density(ff::convolution(x, ff::gaussian(x, mean, width), blur),
                     ff::gaussian(x, mean, sqrt(square(width) + square(sigma))), x);
  check_same_density(ff::convolution(x, ff::breit_wigner(x, mean, width), blur),
                     ff::voigtian(x, mean, width, sigma), x);
  check_same_density(ff::convolution(x, ff::exponential(ff::observable{"u", 0, 100}, -1 / mean), blur),
                     ff::decay(x, mean, 0.0, sigma), x);
}

TEST_CASE("convolutions with heavy tails, needles, steps, turns and nesting give their closed forms", "[slow]") {
  const ff::observable x{"x", -10, 20};
  const ff::parameter mean{"mean", 1}, width{"width", 0.4}, sigma{"sigma", 0.3};
  const ff::pdf blur = ff::gaussian(x, 0.0, sigma);
  check_same_density(ff::convolution(x, ff::breit_wigner(x, mean, width), ff::breit_wigner(x, 0.0, sigma)),
                     ff::breit_wigner(x, mean, width + sigma), x);
  check_same_density(ff::convolution(x,
                                     ff::convolution(x, ff::breit_wigner(x, 1.0, 3.0), ff::gaussian(x, 0.0, 2.0)),
                                     ff::gaussian(ff::observable{"r", -12, 12}, 0.0, 5 * sigma)),
                     ff::voigtian(x, 1.0, 3.0, sqrt(4 + square(5 * sigma))), x);

  for (const double share : {0.01, 0.0}) {
    const ff::parameter f{"f", share};
    check_same_density(
        ff::convolution(x, ff::mix(f, ff::gaussian(x, 3.21, 3e-3), ff::uniform(x)), ff::gaussian(x, 0.0, 4e-3)),
        ff::mix(f, ff::gaussian(x, 3.21, 5e-3), ff::uniform(x)), x, {3.21, 3.22});
  }

  const ff::observable near{"x", -3, 3};
  const ff::pdf block = ff::shape(near, [](auto u, auto half) { return select(abs(u) < half, 1.0, 0.0); }, mean);
  const auto smooth_block = [](auto u, auto half, auto s) {
    return erfc((abs(u) - half) / (std::sqrt(2) * s)) - erfc((abs(u) + half) / (std::sqrt(2) * s));
  };
  check_same_density(ff::convolution(near, block, ff::gaussian(near, 0.0, sigma)),
                     ff::shape(near, smooth_block, mean, sigma), near);

  const ff::observable phi{"phi", 0, 2 * pi};
  const auto wave = [](auto p, auto shift, auto s) { return 1 + 0.9 * exp(-s * s / 2) * sin(p - shift); };
  check_same_density(
      ff::convolution(phi, ff::shape(phi, wave, 0.0, 0.0), ff::gaussian(phi, mean, 3 * sigma), {.cyclic = true}),
      ff::shape(phi, wave, mean, 3 * sigma), phi);
}

TEST_CASE("a kernel's steps, kinks and roots may move with the parameters", "[slow]") {
  const ff::observable x{"x", -4, 4}, r{"r", -5, 5};
  const ff::parameter mean{"mean", 0.2}, sigma{"sigma", 0.7}, half{"half", 1.3}, tau{"tau", 0.9};
  const ff::pdf peak = ff::gaussian(x, mean, sigma);
  const auto below = [](auto z) { return erfc(-z / std::sqrt(2)) / 2; };

  const auto smooth_box = [=](auto u, auto m, auto s, auto h) {
    return below((h - abs(u - m)) / s) - below((-h - abs(u - m)) / s);
  };
  for (const ff::condition& inside : {abs(r) < half, 0.3 * square(r) + 0.1 < 0.3 * square(half) + 0.1})
    check_same_density(ff::convolution(x, peak, ff::within(inside, ff::uniform(r))),
                       ff::shape(x, smooth_box, mean, sigma, half), x);

  const auto cut_decay = [](auto u, auto h, auto t) { return select(u > -h, exp(-u / t), 0.0); };
  const auto smooth_decay = [=](auto u, auto m, auto s, auto h, auto t) {
    return exp(-u / t) * below((u - m + h) / s - s / t);
  };
  check_same_density(ff::convolution(x, peak, ff::shape(ff::observable{"r", -5, 60}, cut_decay, half, tau)),
                     ff::shape(x, smooth_decay, mean, sigma, half, tau), x);

  const auto tent = [](auto u, auto h) { return max(h - abs(u), 0.0); };
  const auto smooth_tent = [=](auto u, auto m, auto s, auto h) {
    const auto ramp = [=](auto z) { return z * below(z) + exp(-z * z / 2) / std::sqrt(2 * pi); };
    return ramp((h - abs(u - m)) / s) - 2 * ramp(-abs(u - m) / s) + ramp((-h - abs(u - m)) / s);
  };
  check_same_density(ff::convolution(x, peak, ff::shape(r, tent, half)),
                     ff::shape(x, smooth_tent, mean, sigma, half), x);

  // A half circle has the variance h² / 4.
  const auto arc = [](auto u, auto h) { return sqrt(max(h * h - u * u, 0.0)); };
  const auto parabola = [](auto u, auto h) { return 1 + u * u + h * h / 4; };
  check_same_density(ff::convolution(x, ff::shape(x, parabola, 0.0), ff::shape(r, arc, half)),
                     ff::shape(x, parabola, half), x);
}

TEST_CASE("a signal that is an integral holds beyond the range, and far from its declared values", "[slow]") {
  const ff::observable x{"x", -4, 4}, y{"y", -12, 12}, r{"r", -10, 20};
  const ff::parameter sigma{"sigma", 1};
  const auto ridge = [](auto u, auto v, auto s) { return exp(-square((u - v) / s) / 2 - 2 * v * v); };
  const ff::pdf found =
      ff::convolution(x, ff::integrated_out({y}, ff::shape({x, y}, ridge, sigma)), ff::gaussian(r, 5.0, 0.5));
  const ff::pdf expected = ff::gaussian(x, 5.0, sqrt(square(sigma) + 0.5));
  check_same_density(found, expected, x);

  const ff::observable mean{"mean", -3, 3}, wide{"x", -10, 10}, offset{"offset", -1, 1};
  const ff::pdf block = ff::integrated_out({mean}, ff::gaussian(wide, mean, sigma) * ff::uniform(mean));
  const ff::likelihood like{ff::convolution(wide, block, ff::uniform(offset)), events(wide, {0.0, 3.0})};
  // On the trapezium's top and halfway down its side, a narrow blur changes nothing.
  CHECK_THAT(like.nll(numbers{0.15}), near(std::log(6 * 12), 1e-8));
}

TEST_CASE("a kernel in x keeps its digits where the range is thousands of its widths from 0") {
  const ff::observable m{"m", 2005, 2015};
  const ff::parameter mass{"mass", 2010.26}, width{"width", 0.5}, sigma{"sigma", 0.15};
  check_same_density(ff::convolution(m, ff::breit_wigner(m, mass, width), ff::gaussian(m, 0.0, sigma)),
                     ff::voigtian(m, mass, width, sigma), m);
}

TEST_CASE("a fit drives a kernel's width to its limit of 0", "[slow]") {
  const ff::observable m{"m", 60, 110}, r{"r", -30, 30};
  const ff::parameter mass{"mass", 91}, sigma{"sigma", 1, {.min = 0}};
  const ff::dataset data = ff::generate(ff::breit_wigner(m, 91.0, 2.3), {.events = 2000, .seed = 1});
  const ff::fit_result exact = ff::fit(ff::voigtian(m, mass, 2.5, sigma), data);
  for (const ff::observable& offset : {r, m}) {
    const ff::fit_result result =
        ff::fit(ff::convolution(m, ff::breit_wigner(m, mass, 2.5), ff::gaussian(offset, 0.0, sigma)), data);
    REQUIRE(result.valid());
    CHECK(result[sigma].at_limit);
    for (const ff::parameter& p : {mass, sigma})
      CHECK_THAT(result[p].error, near(exact[p].error, 0.02 * exact[p].error));
  }
}

TEST_CASE("nothing wraps round unless it is asked to") {
  const ff::observable x{"x", 0, 1}, r{"r", 0, 0.25};
  const ff::pdf ramp = ff::polynomial(x, 2.0);
  const auto density = [&](bool cyclic) {
    return std::exp(
        ff::log_density(ff::convolution(x, ramp, ff::uniform(r), {.cyclic = cyclic}), events(x, {0.0})).front());
  };
  CHECK_THAT(density(false), close_to(0.75 / 1.75, 1e-9));
  CHECK_THAT(density(true), close_to(2.75 / 2, 1e-9));
}

TEST_CASE("a convolution that is 0 in places, or has kinks, is generated and integrated") {
  const ff::observable x{"x", -1, 3}, u{"u", 0, 1};
  const ff::pdf triangle = ff::convolution(x, ff::uniform(u), ff::uniform(ff::observable{"r", 0, 0.7}));
  const numbers logarithms = ff::log_density(triangle, events(x, {-0.5, 1e-4, 0.35, 0.9, 1.8}));
  CHECK(logarithms[0] == -infinity);
  CHECK_THAT(logarithms[1], close_to(std::log(1e-4 / 0.7), 1e-9));
  CHECK_THAT(logarithms[2], close_to(std::log(0.5), 1e-9));
  CHECK_THAT(logarithms[3], close_to(0, 1e-9));
  CHECK(logarithms[4] == -infinity);
  CHECK_THAT(value_of(ff::integral(triangle, {x.within({{-1, 0.7}})})), close_to(0.35, 1e-8));
  const ff::dataset drawn = ff::generate(triangle, {.events = 10'000, .seed = 1});
  CHECK_THAT(static_cast<double>(drawn.within(x < 0.35).size()), near(875, 4 * std::sqrt(875)));
}

TEST_CASE("a convolution may have a width for each event", "[slow]") {
  const ff::observable x{"x", -3, 3}, error{"error", 0.5, 1}, r{"r", -10, 10};
  const ff::dataset data{{x, numbers{-2.9, 0.1, 2}}, {error, numbers{0.5, 0.7, 1}}};
  const numbers found =
      ff::log_density(ff::convolution(x, ff::gaussian(x, 0.0, 1.0), ff::gaussian(r, 0.0, error)), data);
  for (std::size_t i = 0;
       const double expected : ff::log_density(ff::gaussian(x, 0.0, sqrt(1 + square(error))), data))
    CHECK_THAT(found[i++], close_to(expected, 1e-8));
}

TEST_CASE("a convolution says what it cannot do") {
  const ff::observable x{"x", 1, 3}, y{"y", -2, 2};
  const ff::pdf peak = ff::gaussian(x, 2.0, 0.2);
  CHECK_REFUSED(model_error, ff::convolution(x, peak * ff::uniform(y), peak), "one continuous observable");
  CHECK_REFUSED(model_error, ff::convolution(x, peak, peak, {.accuracy = 0}), "accuracy");
  CHECK_REFUSED(model_error, ff::convolution(x, peak, ff::mix(0.5, peak, peak)), "not on the offsets");
  CHECK_REFUSED(model_error, ff::convolution(x, ff::uniform(x), ff::uniform(x)), "no margin is wide enough");
  CHECK(has(ff::likelihood(ff::convolution(x, ff::power_law(x, 2.0), ff::uniform(y)), events(x, {2})).explain(),
            "cannot be tabulated"));

  const ff::parameter sigma{"sigma", 0.05};
  const ff::pdf model = ff::convolution(x, ff::breit_wigner(x, 2.0, 0.3), ff::gaussian(x, 0.0, sigma));
  const ff::fit_result grown =
      ff::fit(model, ff::generate(ff::voigtian(x, 2.0, 0.3, 0.7), {.events = 2000, .seed = 1}));
  CHECK(!grown.valid());
  CHECK(has(grown.message(), "beyond the margin"));
}
