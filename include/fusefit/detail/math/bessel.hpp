// The modified Bessel function K_nu(z) = ½ ∫ exp(nu t - z cosh t) dt, for any real order and z > 0.
//
// The midpoint rule converges exponentially on this integrand, and its terms are positive. Seen as a density in t,
// the integrand has a mean and a variance, which are the first two derivatives of ln K in the order.
// kernels/math.cl follows this file step for step, so change both together.
#pragma once

#include <fusefit/detail/math/exp.hpp>
#include <fusefit/detail/math/log.hpp>

#include <cstddef>

namespace fusefit::detail {

/// Below it the rule's points lie too far apart. ln K is good to 1e-10 of its size here, and to 1e-14 from 1e-8 on.
inline constexpr double least_bessel_argument = 1e-12;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized" // GCC 12 warns falsely inside the square root of AVX-512

/// ln(exp(z) K_order(z)), or its first or second derivative in the order.
template <std::size_t Derivative, real T>
T log_bessel_k_formula(const T& order, const T& z) {
  constexpr std::size_t points = 80;
  constexpr double drop = 34; // of the integrand's logarithm, from its peak to the ends of the rule
  const T one = T(1.0);
  const T nu = abs(order);
  const T curvature = sqrt(nu * nu + z * z);
  const T peak = asinh(nu / z);
  const T top = nu * (peak - nu / (curvature + z));
  const T room = T(drop / 2) / curvature;
  const T from = max(peak - room - sqrt(room * (room + T(4.0))), T(0.0));
  const T step = (peak + T(2.0) * asinh(sqrt(room)) - from) / T(static_cast<double>(points));

  // Each point stands for t and -t. Recurrences give exp(±t) - 1, whose product is 2 - 2 cosh t.
  const T first = from + T(0.5) * step;
  T half = T(0.0); // exp(step / 2) - 1, from its series
  for (int n = 12; n > 0; --n) half = T(0.5 / n) * step * (one + half);
  const T rise = half * (T(2.0) + half);
  const T fall = -rise / (one + rise);
  const T fading = exp(T(-2.0) * nu * step);
  T up = (exp(from) - one) * (one + half) + half;
  T down = -up / (one + up);
  T mirror = exp(T(-2.0) * nu * first);
  T sum = T(0.0);
  T odd = T(0.0);
  T spread = T(0.0);
  for (std::size_t k = 0; k < points; ++k) {
    const T t = first + T(static_cast<double>(k)) * step;
    const T height = exp(nu * t - top + T(0.5) * z * (up * down));
    sum = sum + height * (one + mirror);
    if constexpr (Derivative >= 1) odd = odd + height * t * (one - mirror);
    if constexpr (Derivative == 2)
      spread = spread + height * ((t - peak) * (t - peak) + mirror * (t + peak) * (t + peak));
    up = up + (one + up) * rise;
    down = down + (one + down) * fall;
    mirror = mirror * fading;
  }
  const T mean = odd / sum;
  if constexpr (Derivative == 0)
    return top + log(T(0.5) * step * sum);
  else if constexpr (Derivative == 1)
    return select(order < T(0.0), -mean, mean);
  else
    return spread / sum - (mean - peak) * (mean - peak);
}

#pragma GCC diagnostic pop

} // namespace fusefit::detail
