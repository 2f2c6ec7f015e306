#include "support/brute_force.hpp"

TEST_CASE("a count's profile interval and limit have their closed forms") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter n{"n", 1, {.min = 0}};
  const auto rise = [](double mean) { return mean - 4 - 4 * std::log(mean / 4); };
  const ff::likelihood like{n * ff::uniform(x), events(x, numbers(4, 0.5))};
  const ff::fit_result result = ff::fit(like);
  const auto [lower, upper] = ff::profile_interval(like, result, n);
  CHECK(lower < 4);
  CHECK(upper > 4);
  CHECK_THAT(rise(lower), near(0.5, 1e-4));
  CHECK_THAT(rise(upper), near(0.5, 1e-4));
  CHECK_THAT(rise(ff::upper_limit(like, result, n)), near(2.705543 / 2, 1e-4));
  for (const ff::scan_point& point : ff::scan(like, result, n, {1, 4, 9}).points)
    CHECK_THAT(point.delta_nll, near(rise(point.value), 1e-6));

  const ff::likelihood empty{n * ff::uniform(x), events(x, {})};
  const ff::profile_bounds bounds = ff::profile_interval(empty, ff::fit(empty), n);
  CHECK(bounds.lower == 0);
  CHECK(bounds.lower_at_limit);
  CHECK_THAT(bounds.upper, near(0.5, 1e-4));
  CHECK_REFUSED(usage_error, ff::profile_interval(empty, result, n), "does not come from this likelihood");
}

TEST_CASE("profiles of a Gaussian are its errors, and contours its ellipses") {
  const ff::parameter a{"a", 0};
  const ff::parameter b{"b", 0};
  const ff::parameter c{"c", 0};
  Eigen::MatrixXd covariance(3, 3);
  covariance << 4, 1, 0.5, 1, 1, -0.3, 0.5, -0.3, 2;
  const ff::likelihood like = ff::constraint({a, b, c}, {3, 2, 1}, covariance);
  const ff::fit_result result = ff::fit(like);
  const auto [lower, upper] = ff::profile_interval(like, result, a, 2);
  CHECK_THAT(lower, near(-1, 1e-3));
  CHECK_THAT(upper, near(7, 1e-3));
  const ff::profile_contour region = ff::contour(like, result, a, b, {.probability = 0.95, .points = 12});
  CHECK(region.valid);
  REQUIRE(region.points.size() == 12);
  for (const ff::contour_point& point : region.points) {
    const double u = point.x - 3;
    const double v = point.y - 2;
    CHECK_THAT((u * u - 2 * u * v + 4 * v * v) / 3, near(5.991465, 1e-3));
  }

  const ff::ratio_test test = ff::likelihood_ratio_test(ff::fit(like, {.fixed = {{a, -3}}}), result);
  CHECK_THAT(test.statistic, near(9, 1e-6));
  CHECK(test.degrees_of_freedom == 1);
  CHECK_THAT(test.p_value, near(2 * normal_below(-3), 1e-8));
  CHECK_THAT(test.significance, near(3, 1e-6));
  CHECK_THAT(ff::likelihood_ratio_test(ff::fit(like, {.fixed = {{a, 203}}}), result).significance, near(100, 1e-6));
  CHECK_REFUSED(usage_error, ff::likelihood_ratio_test(result, result), "more free parameters");
}

TEST_CASE("a profile that levels off has an infinite end") {
  const ff::parameter a{"a", 0.1};
  const ff::likelihood like = ff::constraint(exp(a), 0.5, 1);
  const ff::profile_bounds bounds = ff::profile_interval(like, ff::fit(like), a);
  CHECK(bounds.lower == -infinity);
  CHECK_THAT(bounds.upper, near(std::log(1.5), 1e-4));
}

TEST_CASE("a weighted profile is scaled to its errors") {
  const ff::observable x{"x", -60, 60};
  const ff::parameter mean{"mean", 0};
  const ff::likelihood like{ff::gaussian(x, mean, 1),
                            ff::dataset{{x, numbers{1, 3}}, ff::weights(numbers{10, 10})}};
  CHECK_THAT(ff::profile_interval(like, ff::fit(like), mean).upper, near(2 + std::sqrt(0.5), 1e-4));
}

TEST_CASE("a profile follows the lowest branch", "[slow]") {
  const ff::observable m{"m", 5, 7};
  const ff::parameter alpha{"alpha", 1.5, {.min = 0.1, .max = 10}};
  const ff::parameter n{"n", 5, {.min = 0}};
  const ff::likelihood like{ff::crystal_ball(m, ff::parameter{"mean", 6}, ff::parameter{"sigma", 0.1}, alpha, n),
                            ff::read_csv(reference::file("crystal_ball_300.csv"), {m})};
  const ff::fit_result result = ff::fit(like);
  const ff::profile_bounds bounds = ff::profile_interval(like, result, n);
  CHECK(bounds.valid);
  CHECK_THAT(bounds.lower, near(6.346, 0.002));

  const auto lowest = [&](ff::interval alphas, double at) {
    const brute::box sides{{5.9, 6.1}, {0.05, 0.2}, alphas, {at, at}};
    return brute::minima([&](const numbers& x) { return like.nll(x); }, sides).front().value - result.nll();
  };
  for (const ff::scan_point& point : ff::scan(like, result, n, {50, 2, 8, 4, 12}).points)
    CHECK_THAT(point.delta_nll, near(lowest({0.1, 4}, point.value), 1e-3));
}

TEST_CASE("a contour about a minimum on a limit runs along that limit") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter s{"s", 1, {.min = 0}};
  const ff::parameter b{"b", 4, {.min = 0}};
  const ff::likelihood like = ff::likelihood{(s + b) * ff::uniform(x), events(x, numbers(3, 0.5))} +
                              ff::likelihood{b * ff::uniform(x), events(x, numbers(6, 0.5))};
  const auto nll = [](double u, double v) { return u + 2 * v - 3 * std::log(u + v) - 6 * std::log(v); };
  for (const bool swapped : {false, true}) {
    const ff::profile_contour region = ff::contour(like, ff::fit(like), swapped ? b : s, swapped ? s : b);
    CHECK(region.valid);
    REQUIRE(region.points.size() == 48);
    numbers on_limit;
    for (const ff::contour_point& point : region.points) {
      const auto [u, v] = swapped ? std::pair{point.y, point.x} : std::pair{point.x, point.y};
      CHECK(point.at_limit == (u == 0));
      if (point.at_limit) on_limit.push_back(v);
      if (!point.at_limit || v < 2.6 || v > 7.16) CHECK_THAT(nll(u, v) - nll(0, 4.5), near(1.14787, 1e-4));
    }
    REQUIRE((on_limit.size() > 2 && on_limit.size() < 24));
    CHECK_THAT(std::ranges::min(on_limit), near(2.593, 1e-3));
    CHECK_THAT(std::ranges::max(on_limit), near(7.170, 1e-3));
  }
}

TEST_CASE("an interval takes in a second dip") {
  const ff::parameter a{"a", 0.9};
  // (a² - 1)² / 1.6 has minima at -1 and 1, with a hill of 0.625 between them.
  const ff::likelihood like = ff::constraint(a * a, 1, std::sqrt(0.8));
  const ff::profile_bounds bounds = ff::profile_interval(like, ff::fit(like), a);
  CHECK(bounds.valid);
  CHECK_THAT(bounds.lower, near(-std::sqrt(1 + std::sqrt(0.8)), 1e-4));
}
