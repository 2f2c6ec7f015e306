#pragma once

#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/math/detail/region.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Whether a formula is negative by more than its rounding at a point, which is a box of no width.
inline bool is_negative_at(enclosure& bounds, std::size_t formula, std::span<const interval> point) {
  bounds.enclose(point);
  if (bounds.bounds(formula).hi >= 0) return false;
  bounds.enclose_with_rounding(point);
  return bounds.bounds(formula).hi < 0;
}

/// A point of the region at which a formula is negative by more than its rounding, by branch and bound.
///
/// A box whose lower bound is 0 or more is proved clear, which usually settles the whole region at once. The others
/// are halved, lowest bound first, and probed at their centres, until none is left or the budget is spent.
inline std::optional<std::vector<double>> find_negative(enclosure& bounds, std::size_t formula,
                                                        const std::vector<windows>& axes) {
  constexpr std::size_t budget = 4000;
  constexpr std::size_t most_corner_axes = 10;
  std::multimap<double, box> open;
  std::optional<std::vector<double>> found;

  const auto probe = [&](box point, auto choose) {
    for (std::size_t axis = 0; axis < point.size(); ++axis)
      point[axis].lo = point[axis].hi = choose(point[axis], axis);
    if (found || !is_negative_at(bounds, formula, point)) return;
    found.emplace();
    for (const interval side : point) found->push_back(side.lo);
  };
  const auto is_doubtful = [&](const box& sides) {
    bounds.enclose(sides);
    if (bounds.bounds(formula).lo >= 0) return false;
    open.emplace(bounds.bounds(formula).lo, sides);
    probe(sides, [](interval side, std::size_t) { return side.middle(); });
    return true;
  };

  for (const box& sides : boxes_of(axes)) {
    if (!is_doubtful(sides) || axes.size() > most_corner_axes) continue;
    for (std::size_t corner = 0; corner < std::size_t{1} << axes.size(); ++corner)
      probe(sides,
            [&](interval side, std::size_t axis) { return ((corner >> axis) & 1U) != 0 ? side.hi : side.lo; });
  }
  for (std::size_t step = 0; step < budget && !open.empty() && !found && !axes.empty(); ++step) {
    box sides = std::move(open.extract(open.begin()).mapped());
    interval& side = sides[widest_side(sides, axes)];
    for (const interval half : halves(side)) {
      side = half;
      is_doubtful(sides);
    }
  }
  return found;
}

} // namespace fusefit::detail
