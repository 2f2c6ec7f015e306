// A vector exponential without a division or a table: exp(x) = 2^k exp(r), with r = x - k ln 2.
#pragma once

#include <fusefit/math/coefficients.hpp>
#include <fusefit/math/simd.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace fusefit::detail {

/// Replaces each pack by its exponential, within 2 ulp on [-708, 709]. Gives 0 below -708.8 and infinity above
/// 709.5, and keeps NaN. The packs advance in step, so that each hides the latency of the others.
template <std::size_t N>
[[gnu::always_inline]] inline void exp_in_place(std::array<pack, N>& x) {
  // Adding this leaves k, with the exponent's bias, in the lowest bits.
  const pack rounder = pack(0x1.8p52 + 1023);

  std::array<pack, N> scale;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < N; ++i) {
    x[i] = min(max(x[i], pack(-709.0)), pack(710.0));
    const pack rounded = multiply_add(x[i], pack(std::numbers::log2e), rounder);
    const pack k = rounded - rounder;
    x[i] = multiply_add(k, pack(-ln2_low), multiply_add(k, pack(-ln2_high), x[i]));
    scale[i] = from_bits(to_bits(rounded) << 52);
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < N; ++i) {
    // Horner's rule in r², on pairs of terms: half the chain of dependent steps.
    const auto pair = [&](std::size_t k) {
      return multiply_add(pack(exp_series[k + 1]), x[i], pack(exp_series[k]));
    };
    const pack square = x[i] * x[i];
    pack series = pair(exp_series.size() - 2);
#pragma GCC unroll 8
    for (std::size_t k = exp_series.size() - 4; k > 0; k -= 2) series = multiply_add(series, square, pair(k));
    x[i] = (multiply_add(series, square, x[i]) + pack(1.0)) * scale[i];
  }
}

inline double exp(double x) { return std::exp(x); }

inline pack exp(const pack& x) {
  std::array<pack, 1> one{{x}};
  exp_in_place(one);
  return one[0];
}

} // namespace fusefit::detail
