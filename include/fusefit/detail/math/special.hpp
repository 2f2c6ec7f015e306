// Special functions, each written once for doubles, SIMD packs and recorded expressions.
#pragma once

#include <fusefit/detail/math/coefficients.hpp>
#include <fusefit/detail/math/exp.hpp>
#include <fusefit/detail/math/log.hpp>
#include <fusefit/detail/math/series.hpp>

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>

namespace fusefit::detail {

/// exp(x²) erfc(x), for x >= 0.
template <real T>
T erfcx_formula(const T& x) {
  return chebyshev_sum(erfcx_series, T(1.0) - T(2 * erfcx_pivot) / (x + T(erfcx_pivot))) / (T(1.0) + x + x);
}

/// xsimd's has 12 digits from 2.2 on, and 9 at 20.
inline pack erfc(const pack& x) {
  const pack tail = exp(-x * x) * erfcx_formula(abs(x));
  return select(x < pack(0.0), pack(2.0) - tail, tail);
}

/// The trapezoidal rule for Faddeeva's w(z) = (i/pi) ∫ exp(-t²) / (z - t) dt, exact to rounding once the residue
/// at t = z is added. The nodes are a quarter step off centre, so one of x and -x is always clear of them.
namespace trapezoid {

inline constexpr double step = 0.5;
inline constexpr double frequency = 2 * pi / step;
inline constexpr double reach = 30; ///< exp(-x²) is 0 beyond it
inline constexpr std::size_t count = 26;

constexpr double node(std::size_t k) { return step * (static_cast<double>(k) - 12.75); }

inline const std::array<double, count>& weights() {
  static const auto table = [] {
    std::array<double, count> values{};
    for (std::size_t k = 0; k < count; ++k) values[k] = step / pi * std::exp(-node(k) * node(k));
    return values;
  }();
  return table;
}

/// Σ weight / denominator(node), with one division for every two terms.
template <real T, std::invocable<double> Denominator>
T sum(Denominator denominator) {
  const auto& weight = weights();
  T total = T(0.0);
  for (std::size_t k = 0; k < count; k += 2) {
    const T a = denominator(node(k));
    const T b = denominator(node(k + 1));
    total = total + (T(weight[k]) * b + T(weight[k + 1]) * a) / (a * b);
  }
  return total;
}

} // namespace trapezoid

/// Dawson's integral exp(-x²) ∫ exp(t²) dt over [0, x], for x >= 0, to an absolute 1e-15.
template <real T>
T dawson_formula(const T& x) {
  const T phase = T(trapezoid::frequency) * min(x, T(trapezoid::reach));
  const T sine = sin(phase);
  const T side = select(sine > T(0.0), T(-1.0), T(1.0));
  const T poles = trapezoid::sum<T>([&](double node) { return x - side * T(node); });
  const T residue = side * exp(-x * x) * cos(phase) / (T(1.0) - side * sine);
  return T(sqrt_pi / 2) * (poles + residue);
}

/// Voigt's function Re w(x + iy), for y >= 0. Its terms are positive, so the far tails keep their digits.
template <real T>
T voigt_formula(const T& x, const T& y) {
  const T near = min(max(x, T(-trapezoid::reach)), T(trapezoid::reach));
  const T sine = sin(T(trapezoid::frequency) * near);
  const T side = select(sine > T(0.0), T(-1.0), T(1.0));
  const T mirrored = side * x;
  const T poles =
      trapezoid::sum<T>([&](double node) { return (mirrored - T(node)) * (mirrored - T(node)) + y * y; });

  const T height = T(trapezoid::frequency / 2); // the rule's contour passes below higher poles
  const T low = min(y, height);
  const T growth = exp(T(trapezoid::frequency) * low);
  const T waves = cos((low + low) * near) - growth * sin((T(trapezoid::frequency) - low - low) * (side * near));
  const T residue = exp(low * low - x * x) * waves / (T(1.0) + growth * growth - (growth + growth) * (side * sine));
  return y * poles + select(y < height, T(2.0), T(0.0)) * residue;
}

} // namespace fusefit::detail
