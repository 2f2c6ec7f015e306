#pragma once

#include <fusefit/detail/math/special.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace fusefit::detail {

/// ln erfc(x), for x >= 0.
inline double log_erfc(double x) { return std::log(erfcx_formula(x)) - x * x; }

/// The logarithm of the chance that χ² exceeds x: a finite series for whole degrees of freedom.
inline double log_chi_square_tail(double x, std::size_t degrees) {
  if (x <= 0) return 0;
  if (x == infinity) return -infinity;
  const double half = x / 2;
  const bool odd = degrees % 2 == 1;
  double sum = odd ? log_erfc(std::sqrt(half)) : -infinity;
  double term = odd ? std::log(2 * std::sqrt(half) / sqrt_pi) - half : -half;
  for (std::size_t k = 1; k <= degrees / 2; ++k) {
    sum = std::max(sum, term) + std::log1p(std::exp(-std::abs(sum - term)));
    term += std::log(half / (static_cast<double>(k) + (odd ? 0.5 : 0)));
  }
  return std::min(sum, 0.0);
}

/// The χ² whose tail has this logarithm.
inline double chi_square_at_tail(double log_tail, std::size_t degrees) {
  double lo = 0;
  double hi = 1;
  while (log_chi_square_tail(hi, degrees) > log_tail) hi *= 2;
  for (int step = 0; step < 100; ++step)
    (log_chi_square_tail((lo + hi) / 2, degrees) > log_tail ? lo : hi) = (lo + hi) / 2;
  return (lo + hi) / 2;
}

/// The logarithm of the chance that a unit Gaussian exceeds z.
inline double log_normal_tail(double z) {
  if (z == infinity) return -infinity;
  return z > 0 ? log_erfc(z / sqrt_2) - std::numbers::ln2 : std::log1p(-std::erfc(-z / sqrt_2) / 2);
}

/// The z whose tail has this logarithm.
inline double sigmas_at_tail(double log_tail) {
  if (log_tail > -std::numbers::ln2)
    return -sigmas_at_tail(std::min(std::log(-std::expm1(log_tail)), -std::numbers::ln2));
  return log_tail == -infinity ? infinity : std::sqrt(chi_square_at_tail(log_tail + std::numbers::ln2, 1));
}

/// The chance that sqrt(n) times the Kolmogorov-Smirnov distance exceeds z, for large n.
inline double kolmogorov_tail(double z) {
  if (z < 0.18) return 1;
  double sum = 0;
  for (int k = 40; k > 0; --k) sum = std::exp(-2.0 * k * k * z * z) - sum;
  return std::clamp(2 * sum, 0.0, 1.0);
}

} // namespace fusefit::detail
