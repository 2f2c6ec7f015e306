// Landau's density p(t) = ∫ exp(-s ln s - t s) sin(pi s) ds / pi.
//
// ln p + exp(-1 - t) is a polynomial on each of three stretches, in a variable that makes it smooth out to
// infinity. scripts/coefficients.py derives them. Their coefficients are small, so their bounds on an interval are
// close.
#pragma once

#include <fusefit/detail/math/coefficients.hpp>
#include <fusefit/detail/math/series.hpp>
#include <fusefit/model/detail/exp_form.hpp>

namespace fusefit::detail {

/// ln p(t).
template <real T>
T log_landau(const T& t) {
  // With exp in place of expm1, a projection would take each step of the polynomial for a sum of exponentials.
  const T left = horner(landau_left, 5 - 12 / (3 + expm1(t + 2))) - 0.5 * t;
  const T middle = horner(landau_middle, 0.25 * t - 0.5);
  // The right tail is a series in 1 / u, where u + ln u = t. Two steps of Newton's method are near enough to it.
  T u = t - log(t) * (1 - 1 / t);
  for (int step = 0; step < 2; ++step) u = (1 + t - log(u)) / (1 + 1 / u);
  const T right = horner(landau_right, 8.875 / u - 1) - 2 * log(u);
  // Far out on the left the density is 0, and its derivatives would be 0 times infinity.
  const T cliff = exp(-1 - t);
  return select(t < -2, left, select(t < 6, middle, right)) - select(t < -200, frozen(cliff), cliff);
}

} // namespace fusefit::detail
