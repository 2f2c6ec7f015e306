// The pieces from which operations.hpp makes the bounds of each operation.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/math/detail/op.hpp>
#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace fusefit::detail {

inline constexpr interval anything{-infinity, infinity};

/// The narrowest interval that holds all these values.
[[gnu::always_inline]] inline interval hull(std::initializer_list<double> values) {
  for (const double value : values)
    if (std::isnan(value)) return anything;
  return {std::min(values), std::max(values)};
}

/// The range of a function that only rises or only falls, and is defined from `start` on.
inline interval monotonic(double (*function)(double), interval a, double start = -infinity) {
  return hull({function(std::max(a.lo, start)), function(std::max(a.hi, start))});
}

/// The range of a comparison's result.
inline interval truth(bool always, bool ever) { return {always ? 1.0 : 0.0, ever ? 1.0 : 0.0}; }

[[gnu::always_inline]] inline interval interval_product(interval a, interval b) {
  const double w = a.lo * b.lo, x = a.lo * b.hi, y = a.hi * b.lo, z = a.hi * b.hi;
  if (!std::isnan((w + x) + (y + z))) [[likely]]
    return {std::min(std::min(w, x), std::min(y, z)), std::max(std::max(w, x), std::max(y, z))};
  const auto times = [](double u, double v) { return u == 0 || v == 0 ? 0.0 : u * v; };
  return hull({times(a.lo, b.lo), times(a.lo, b.hi), times(a.hi, b.lo), times(a.hi, b.hi)});
}

inline interval interval_sine(interval a) {
  const auto reaches = [&](double phase) {
    return !(phase + 2 * pi * std::ceil((a.lo - phase) / (2 * pi)) > a.hi);
  };
  const interval ends = hull({std::sin(a.lo), std::sin(a.hi)});
  return {reaches(-pi / 2) ? -1 : ends.lo, reaches(pi / 2) ? 1 : ends.hi};
}

/// The ranges of an operation's first two operands, and of its result.
struct ranges_at_step {
  interval a, b, result;
  const lookup_table* table = nullptr; ///< of a look-up
};

/// An operation is gentle over some ranges if a few samples there show all that it does. Each has one of these
/// rules.
namespace gentle_if {

inline bool is_clear_of_zero(interval x) { return magnitude(x).hi <= 16 * magnitude(x).lo; }

inline bool always(const ranges_at_step& /*at*/) { return true; }
inline bool never(const ranges_at_step& /*at*/) { return false; }
inline bool brief(const ranges_at_step& at) { return at.a.width() <= 8; }
inline bool clear_of_zero(const ranges_at_step& at) { return is_clear_of_zero(at.a); }
inline bool clear_of_minus_one(const ranges_at_step& at) { return is_clear_of_zero({1 + at.a.lo, 1 + at.a.hi}); }
inline bool brief_or_clear_of_zero(const ranges_at_step& at) { return brief(at) || clear_of_zero(at); }
inline bool both_brief_or_clear_of_zero(const ranges_at_step& at) {
  return brief_or_clear_of_zero(at) && brief_or_clear_of_zero({at.b, at.a, at.result});
}
inline bool divisor_is_clear_of_zero(const ranges_at_step& at) { return is_clear_of_zero(at.b); }
inline bool of_one_sign(const ranges_at_step& at) { return at.a.lo >= 0 || at.a.hi <= 0; }
inline bool operands_never_meet(const ranges_at_step& at) { return at.a.hi <= at.b.lo || at.b.hi <= at.a.lo; }
inline bool test_is_settled(const ranges_at_step& at) { return at.a.width() == 0; }
inline bool flat_or_very_brief(const ranges_at_step& at) {
  return is_clear_of_zero(at.result) || at.a.width() <= 2;
}

} // namespace gentle_if

} // namespace fusefit::detail
