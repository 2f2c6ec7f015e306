#pragma once

#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <vector>

namespace fusefit::detail {

/// What is known beforehand of an integrand along one line. It spares a survey work, and changes none of its tests.
struct panel_guide {
  std::vector<double> breaks{};  ///< places at which to start the panels
  std::vector<interval> rough{}; ///< outside these, bounds have shown that nothing hides between samples
  bool is_known = false;         ///< else all may be rough

  [[nodiscard]] bool is_gentle(interval side) const {
    return is_known && std::ranges::none_of(rough, [=](interval r) { return r.lo < side.hi && side.lo < r.hi; });
  }
};

} // namespace fusefit::detail
