// The integrals that several shapes share. They, and their derivatives, keep their digits in far tails and through
// the points where a closed form is 0/0.
#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/model/detail/exp_form.hpp>

#include <array>

namespace fusefit::detail {

/// ∫ exp(-t²/2) dt from `from` to `to`.
template <real T>
exp_form<T> gaussian_integral(const T& from, const T& to) {
  // Mirrored so that b is the end further from the peak, and positive.
  const auto mirrored = from + to < 0;
  const T a = select(mirrored, -to, from) / sqrt_2;
  const T b = select(mirrored, -from, to) / sqrt_2;
  const T beyond = max(a, 0.5);
  const auto in_tail = a > 1;
  const T tail = erfcx(beyond) - exp((beyond - b) * (beyond + b)) * erfcx(b);
  return {sqrt_pi / sqrt_2 * select(in_tail, tail, erf(b) - erf(a)), select(in_tail, -(a * a), 0.0)};
}

/// Stands for infinity as the upper end of a gaussian_integral, whose derivatives need a finite one.
template <real T>
T gaussian_infinity(const T& from) {
  return frozen(abs(from) + 12);
}

/// ∫ exp(slope t) dt from `from` to `to`.
template <real T>
exp_form<T> exponential_integral(const T& slope, const T& from, const T& to) {
  constexpr std::array sinh_series{1.0,          1.0 / 6,        1.0 / 120,       1.0 / 5040,
                                   1.0 / 362880, 1.0 / 39916800, 1.0 / 6227020800};
  const T half = 0.5 * slope * (to - from);
  const T series = horner(sinh_series, half * half);
  const auto flat = abs(half) < 0.25;
  const T mean_height = select(flat, series, -expm1(-2 * abs(half)) / (2 * abs(half)));
  return {(to - from) * mean_height, slope * select(flat, 0.5 * (from + to), select(slope < 0, from, to))};
}

/// One piece of an integral: `whole` where `from < to`, else nothing. The length of a piece belongs in its factor,
/// since the derivatives of its logarithm would cancel where it is nearly empty.
template <real T>
exp_form<T> unless_empty(const T& from, const T& to, const exp_form<T>& whole) {
  return {select(from < to, whole.factor, 0.0), select(from < to, whole.exponent, -infinity)};
}

} // namespace fusefit::detail
