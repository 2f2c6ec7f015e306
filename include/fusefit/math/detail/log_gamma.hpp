#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/math/detail/plain.hpp>
#include <fusefit/math/functions.hpp>

#include <array>
#include <cmath>

namespace fusefit::detail {

/// ln Γ(x) for x >= 0: Stirling's series at x + 8, and Γ(x + 1) = x Γ(x) to come back from there.
template <real T>
T log_gamma_of_positive(const T& x) {
  constexpr int shift = 8;
  constexpr std::array stirling{1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                1.0 / 1188, -691.0 / 360360, 1.0 / 156,  -3617.0 / 122400};
  T ratios = 1.0; // of x + 8 to each of x, x + 1, ...
  for (int k = 0; k < shift; ++k) ratios = ratios * (1 + (shift - k) / (x + k));
  const T inverse = 1 / (x + shift);
  return (x - 0.5) * (log(x + shift) - 1) + log(ratios) + (std::log(2 * pi) / 2 - shift - 0.5) +
         inverse * horner(stirling, inverse * inverse);
}

/// ln |Γ(x)|. Below 0 it follows from Γ(x) Γ(1 - x) = pi / sin(pi x).
template <real T>
T log_gamma_formula(const T& x) {
  constexpr double rounder = 0x1.8p52; // adding it leaves no fraction
  const auto reflected = x < 0;
  const T below = min(x, 0.0);
  const T fraction = below - frozen((below - rounder) + rounder);
  const T direct = log_gamma_of_positive<T>(select(reflected, 1 - x, x));
  return select(reflected, log(pi / abs(sin(pi * fraction))) - direct, direct);
}

} // namespace fusefit::detail
