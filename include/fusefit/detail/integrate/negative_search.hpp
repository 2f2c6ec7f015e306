// Looks for a point at which a formula is negative by more than its rounding.
#pragma once

#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/math/detail/region.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class negative_search {
public:
  using point = std::vector<double>;

  negative_search(graph g, std::vector<node_id> formulas)
      : g_(std::move(g)), formulas_(std::move(formulas)), bounds_(tape{g_, formulas_}),
        programs_(formulas_.size()) {}

  void set_inputs(std::span<const double> inputs) {
    bounds_.set_inputs(inputs);
    inputs_.assign(inputs.begin(), inputs.end());
  }

  /// Whether the bounds over a box prove that it has no such point.
  bool is_clear(std::size_t formula, std::span<const interval> sides) {
    bounds_.enclose(sides);
    return bounds_.bounds(formula).lo >= 0;
  }

  /// Among some rows, which have an array for each column.
  std::optional<point> among(std::size_t formula, const std::vector<std::vector<double>>& columns) {
    if (!programs_[formula]) programs_[formula] = assemble({.nodes = g_, .stores = {formulas_[formula]}});
    std::vector<const double*> sources;
    for (const std::vector<double>& column : columns) sources.push_back(column.data());
    std::vector<double> values(columns.empty() ? 1 : columns.front().size());
    machine_.load(*programs_[formula], inputs_);
    machine_.map(sources, values.size(), std::array{values.data()});
    point at(columns.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!(values[row] < 0)) continue;
      for (std::size_t c = 0; c < at.size(); ++c) at[c] = columns[c][row];
      if (is_negative_at(formula, at)) return at;
    }
    return std::nullopt;
  }

  /// In a whole region, by branch and bound.
  ///
  /// A box whose lower bound is 0 or more is proved clear, which usually settles the whole region at once. The
  /// others are probed on a grid. Then they are halved, lowest bound first, and probed at their centres, until none
  /// is left or the budget is spent. With three axes or more, the grid is finer than many more boxes would be.
  std::optional<point> within(std::size_t formula, const std::vector<windows>& axes) {
    constexpr std::size_t steps_between_probes = 50;
    const std::size_t budget = (axes.size() < 3 ? 80 : 8) * steps_between_probes;
    std::multimap<double, box> open;
    std::vector<std::vector<double>> centres(axes.size()); // that wait to be probed, many at once
    const auto is_doubtful = [&](const box& sides) {
      if (is_clear(formula, sides)) return false;
      open.emplace(bounds_.bounds(formula).lo, sides);
      for (std::size_t axis = 0; axis < sides.size(); ++axis) centres[axis].push_back(sides[axis].middle());
      return true;
    };
    const auto probe_centres = [&] {
      return among(formula, std::exchange(centres, decltype(centres)(axes.size())));
    };
    for (const box& sides : boxes_of(axes)) {
      if (!is_doubtful(sides)) continue;
      if (auto found = probe_centres()) return found;
      if (auto found = among(formula, grid_in(sides))) return found;
    }
    for (std::size_t step = 1; step <= budget && !open.empty() && !axes.empty(); ++step) {
      box sides = std::move(open.extract(open.begin()).mapped());
      interval& side = sides[widest_side(sides, axes)];
      for (const interval half : halves(side)) {
        side = half;
        is_doubtful(sides);
      }
      // Once no box is open, the centres that wait lie in boxes that are clear.
      if (step % steps_between_probes != 0) continue;
      if (auto found = probe_centres()) return found;
    }
    return std::nullopt;
  }

private:
  /// Its points include the faces and crowd towards them, since that is where densities are apt to reach 0.
  static std::vector<std::vector<double>> grid_in(const box& sides) {
    constexpr std::size_t most_axes = 14;
    constexpr double most_points = 1U << most_axes;
    std::vector<std::vector<double>> columns(sides.size());
    if (sides.empty() || sides.size() > most_axes) return columns;
    const auto steps =
        sides.size() < 3
            ? 2
            : static_cast<std::size_t>(std::pow(most_points + 1, 1 / static_cast<double>(sides.size())));
    for (std::size_t axis = 0, rows = 1; axis < sides.size(); ++axis, rows *= steps) {
      for (std::size_t k = 0; k < steps; ++k) {
        const double share = (1 - std::cos(pi * static_cast<double>(k) / static_cast<double>(steps - 1))) / 2;
        columns[axis].insert(columns[axis].end(), rows, std::lerp(sides[axis].lo, sides[axis].hi, share));
      }
      for (std::vector<double>& earlier : std::span{columns}.first(axis))
        for (std::size_t row = rows; row < rows * steps; ++row) earlier.push_back(earlier[row - rows]);
    }
    return columns;
  }

  bool is_negative_at(std::size_t formula, const point& at) {
    speck_.clear();
    for (const double x : at) speck_.push_back({x, x});
    bounds_.enclose(speck_);
    if (bounds_.bounds(formula).hi >= 0) return false;
    bounds_.enclose_with_rounding(speck_);
    return bounds_.bounds(formula).hi < 0;
  }

  graph g_;
  std::vector<node_id> formulas_;
  enclosure bounds_;
  std::vector<std::optional<program>> programs_; ///< of each formula, once it is needed
  machine machine_;
  std::vector<double> inputs_;
  box speck_;
};

} // namespace fusefit::detail
