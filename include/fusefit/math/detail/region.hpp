#pragma once

#include <fusefit/math/detail/op.hpp>
#include <fusefit/math/interval.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

using windows = std::vector<interval>;
using box = std::vector<interval>;

/// Every box that takes one window from each axis.
inline std::vector<box> boxes_of(const std::vector<windows>& axes) {
  std::vector<box> boxes{{}};
  for (const windows& axis : axes) {
    std::vector<box> longer;
    for (const box& start : boxes)
      for (const interval window : axis) longer.emplace_back(start).push_back(window);
    boxes = std::move(longer);
  }
  return boxes;
}

inline std::array<interval, 2> halves(interval side) {
  return {{{side.lo, side.middle()}, {side.middle(), side.hi}}};
}

/// The side of a box that takes the largest share of its axis.
inline std::size_t widest_side(std::span<const interval> sides, const std::vector<windows>& axes) {
  const auto share = [&](std::size_t i) { return sides[i].width() / (axes[i].back().hi - axes[i].front().lo); };
  std::size_t widest = 0;
  for (std::size_t i = 1; i < axes.size(); ++i) widest = share(i) > share(widest) ? i : widest;
  return widest;
}

inline constexpr double default_tolerance = 1e-11;

/// What a survey integrates over: the windows of dummy variables 0, 1, ...
struct region {
  std::vector<windows> axes;
  double tolerance = default_tolerance;
  std::size_t most_panels = axes.size() == 3 ? 4000 : 30'000;
};

} // namespace fusefit::detail
