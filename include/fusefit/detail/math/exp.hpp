// A vector exponential without a division or a gather: exp(x) = 2^k exp(r), with r = x - k ln 2.
//
// exp_in_place replaces each pack by its exponential, within 2 ulp on [-708, 709]. It gives 0 from -709 down and
// infinity from 710 up, and keeps NaN. The packs advance in step, so that each hides the latency of the others.
#pragma once

#include <fusefit/detail/math/coefficients.hpp>
#include <fusefit/detail/math/pack.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace fusefit::detail {

/// x - k ln 2, without rounding the product.
[[gnu::always_inline]] inline pack minus_octaves(pack x, pack k) {
  return multiply_add(k, pack(-ln2_low), multiply_add(k, pack(-ln2_high), x));
}

#ifdef __AVX512F__

/// Two registers hold a table of 16, so k goes in sixteenths and the series is half as long.
template <std::size_t N>
[[gnu::always_inline]] inline void exp_in_place(std::array<pack, N>& x) {
  // Adding this leaves the sixteenths in the lowest bits.
  const pack rounder = pack(0x1.8p48);
  const pack low_powers = load(sixteenth_powers.data());
  const pack high_powers = load(sixteenth_powers.data() + lanes);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < N; ++i) {
    // Results that would be subnormal are masked out: they are slow on some processors.
    const __mmask8 normal = _mm512_cmp_pd_mask(x[i], pack(-708.3), _CMP_NLT_UQ);
    const pack capped = min(x[i], pack(710.0));
    const pack rounded = multiply_add(capped, pack(std::numbers::log2e), rounder);
    const pack k = rounded - rounder;
    const pack r = minus_octaves(capped, k);
    const pack power = _mm512_permutex2var_pd(low_powers, to_bits(rounded), high_powers);
    pack series = pack(short_exp_series.back());
#pragma GCC unroll 8
    for (std::size_t n = short_exp_series.size() - 2; n > 0; --n)
      series = multiply_add(series, r, pack(short_exp_series[n]));
    x[i] = _mm512_maskz_scalef_pd(normal, multiply_add(series, power * r, power), k);
  }
}

#else

template <std::size_t N>
[[gnu::always_inline]] inline void exp_in_place(std::array<pack, N>& x) {
  // Adding this leaves k, with the exponent's bias, in the lowest bits.
  const pack rounder = pack(0x1.8p52 + 1023);

  std::array<pack, N> scale;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < N; ++i) {
    x[i] = min(max(x[i], pack(-709.0)), pack(710.0));
    const pack rounded = multiply_add(x[i], pack(std::numbers::log2e), rounder);
    x[i] = minus_octaves(x[i], rounded - rounder);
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

#endif

inline pack exp(const pack& x) {
  std::array<pack, 1> one{{x}};
  exp_in_place(one);
  return one[0];
}

} // namespace fusefit::detail
