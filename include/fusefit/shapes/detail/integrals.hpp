// The integrals that several shapes share. They, and their derivatives, keep their digits in far
// tails and through the points where a closed form is 0/0.
#pragma once

#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/detail/math/series.hpp>
#include <fusefit/model/detail/factored.hpp>

#include <concepts>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// ∫ exp(-t²/2) dt from `from` to `to`.
inline factored gaussian_integral(const expression& from, const expression& to) {
  // Mirrored so that b is the end further from the peak, and positive.
  const condition mirrored = from + to < 0;
  const expression a = select(mirrored, -to, from) / sqrt_2;
  const expression b = select(mirrored, -from, to) / sqrt_2;
  const expression beyond = max(a, 0.5);
  const condition in_tail = a > 1;
  const expression tail = erfcx(beyond) - exp((beyond - b) * (beyond + b)) * erfcx(b);
  return {sqrt_pi / sqrt_2 * select(in_tail, tail, erf(b) - erf(a)), {select(in_tail, -(a * a), 0.0)}};
}

/// ∫ exp(slope t) dt from `from` to `to`.
inline factored exponential_integral(const expression& slope, const expression& from, const expression& to) {
  const expression half = 0.5 * slope * (to - from);
  const expression series = horner(
      std::array{1.0, 1.0 / 6, 1.0 / 120, 1.0 / 5040, 1.0 / 362880, 1.0 / 39916800, 1.0 / 6227020800}, half * half);
  const condition flat = abs(half) < 0.25;
  const expression mean_height = select(flat, series, -expm1(-2 * abs(half)) / (2 * abs(half)));
  return {(to - from) * mean_height, {slope * select(flat, 0.5 * (from + to), select(slope < 0, from, to))}};
}

/// One piece of an integral: `whole` where `from < to`, else nothing. The length of a piece belongs in its factor,
/// since the derivatives of its logarithm would cancel where it is nearly empty.
inline factored unless_empty(const expression& from, const expression& to, const factored& whole) {
  return {select(from < to, whole.factor, 0.0), {select(from < to, whole.exponent(), -infinity)}};
}

/// A polynomial's integral, exactly, from the Gauss-Legendre rule of just enough points.
template <std::invocable<expression> Polynomial>
auto polynomial_integral(const Polynomial& polynomial, std::size_t degree) {
  return [=](double lo, double hi) {
    expression sum = 0.0;
    for (const auto [x, weight] : gauss_legendre(degree / 2 + 1, lo, hi)) sum += weight * polynomial(x);
    return log(sum);
  };
}

} // namespace fusefit::detail
