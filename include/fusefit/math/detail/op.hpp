// The names of the operations that formulas are made of. operations.hpp says what each is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail {

/// Their order means nothing.
enum class op : std::uint8_t {
  // clang-format off
  add, subtract, multiply, divide, min, max, less, less_equal, equal, voigt, select,
  abs, sqrt, exp, expm1, log, log1p, sin, cos, atan, tanh, asinh, erf, erfc, erfcx, dawson,
  erfcx_real, erfcx_imag,
  log_bessel, log_bessel_slope, log_bessel_curvature,
  frozen, shift, unit, sealed,
  bin, entry, series, series_slope, series_curvature,
  survey, integral, tabulated, change,
  constant, parameter, observable, input, column, dummy,
  // clang-format on
  count ///< of those above
};

inline constexpr std::size_t most_quadrature_axes = 3;

using lookup_table = std::vector<double>;

/// Which interval between the edges holds x; the nearer end for an x outside them.
inline std::size_t find_bin(std::span<const double> edges, double x) {
  return static_cast<std::size_t>(std::upper_bound(edges.begin() + 1, edges.end() - 1, x) - edges.begin() - 1);
}

} // namespace fusefit::detail
