// A vector logarithm, and the functions made from it. Older releases of xsimd convert lane by lane in theirs.
#pragma once

#include <fusefit/detail/math/pack.hpp>

#include <cstdint>

namespace fusefit::detail {

/// With x = 2^k (1 + f) and s = f / (2 + f), ln x = k ln 2 + 2 atanh s. Within 2 ulp.
[[gnu::always_inline]] inline pack log(const pack& x) {
  if (!all((x >= pack(smallest)) & (x <= pack(largest)))) [[unlikely]]
    return by_lane(x, [](double value) { return std::log(value); });
  const pack_bits root_half = to_bits(pack(1 / sqrt_2));
  const pack_bits bits = to_bits(x) + (to_bits(pack(1.0)) - root_half);
  const pack k = from_bits((bits >> 52) | to_bits(pack(0x1p52))) - pack(0x1p52 + 1023);
  const pack f = from_bits((bits & pack_bits(mantissa_bits)) + root_half) - pack(1.0);
  const pack s = f / (pack(2.0) + f);
  const pack z = s * s;
  const auto pair = [&](double n) { return multiply_add(pack(2 / (n + 2)), z, pack(2 / n)); };
  pack series = pair(19);
  for (const double n : {15.0, 11.0, 7.0, 3.0}) series = multiply_add(series, z * z, pair(n));
  return multiply_add(k, pack(ln2_high), f - (s * (f - series * z) - k * pack(ln2_low)));
}

/// Puts back what rounding 1 + x has lost.
[[gnu::always_inline]] inline pack log1p(const pack& x) {
  const pack sum = pack(1.0) + x;
  const pack lost = (x - (sum - pack(1.0))) / sum;
  return log(sum) +
         select(lost == lost, lost, pack(0.0)); // NOLINT(misc-redundant-expression): NaN at -1 and infinity
}

inline pack asinh(const pack& x) {
  const pack size = abs(x);
  if (!all(size < pack(1e150))) [[unlikely]]
    return by_lane(x, [](double value) { return std::asinh(value); });
  const pack result = log1p(size + size * size / (pack(1.0) + sqrt(pack(1.0) + size * size)));
  return select(x < pack(0.0), -result, result);
}

} // namespace fusefit::detail
