#pragma once

#include <cstdint>
#include <limits>
#include <numbers>

// Compensated sums and the tests for NaN and infinity need IEEE arithmetic.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) ||                                                     \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error                                                                                                             \
    "fusefit gives wrong numbers under -ffast-math, -Ofast or -ffinite-math-only: add -fno-fast-math for this file"
#endif

namespace fusefit::detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double largest = std::numeric_limits<double>::max();
inline constexpr double smallest = std::numeric_limits<double>::min();
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double pi = std::numbers::pi;
inline constexpr double sqrt_pi = 1 / std::numbers::inv_sqrtpi;
inline constexpr double sqrt_2 = std::numbers::sqrt2;

/// ln 2 in two halves. The high one has trailing zeros, so its product with an exponent is exact.
inline constexpr double ln2_high = 0x1.62e42fee00000p-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;
inline constexpr std::uint64_t mantissa_bits = 0x000FFFFFFFFFFFFFU;

} // namespace fusefit::detail
