#pragma once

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
inline constexpr double pi = std::numbers::pi;
inline constexpr double sqrt_pi = 1 / std::numbers::inv_sqrtpi;
inline constexpr double sqrt_2 = std::numbers::sqrt2;

} // namespace fusefit::detail
