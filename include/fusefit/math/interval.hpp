#pragma once

#include <algorithm>

namespace fusefit {

/// The closed interval from `lo` to `hi`.
struct interval {
  double lo = 0; ///< the lower end
  double hi = 0; ///< the upper end

  /// hi - lo.
  [[nodiscard]] double width() const { return hi - lo; }
  /// The point halfway between the ends.
  [[nodiscard]] double middle() const { return lo + width() / 2; }
  /// True for the ends too, and false for NaN.
  [[nodiscard]] bool contains(double x) const { return x >= lo && x <= hi; }
  /// Whether both ends agree.
  bool operator==(const interval&) const = default;
};

namespace detail {

/// The range of |x|.
inline interval magnitude(interval a) { return {std::max({a.lo, -a.hi, 0.0}), std::max(-a.lo, a.hi)}; }

} // namespace detail
} // namespace fusefit
