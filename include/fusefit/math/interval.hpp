#pragma once

#include <algorithm>

namespace fusefit {

/// The closed interval from `lo` to `hi`.
struct interval {
  double lo = 0;
  double hi = 0;

  [[nodiscard]] double width() const { return hi - lo; }
  [[nodiscard]] double middle() const { return lo + width() / 2; }
  [[nodiscard]] bool contains(double x) const { return x >= lo && x <= hi; }
  bool operator==(const interval&) const = default;
};

namespace detail {

/// The range of |x|.
inline interval magnitude(interval a) { return {std::max({a.lo, -a.hi, 0.0}), std::max(-a.lo, a.hi)}; }

} // namespace detail
} // namespace fusefit
