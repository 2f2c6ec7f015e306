// One of a model's formulas, as a checkpoint records it: points, each with the formula's value there.
//
// The writer puts points in every bin and on every narrow feature. The reader evaluates its own formula at the
// file's points, so neither how they were chosen nor how the formula is written has to stay the same.
#pragma once

#include <fusefit/model/detail/event_function.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The edges of the tables that a formula looks `x` up in, in rising order.
inline std::vector<double> edges_in(const expression& formula, const observable& x) {
  std::vector<double> edges;
  for (const expression& bin : nodes_of({formula}, op::bin))
    if (has_name(observables_of({bin}), x)) append(edges, *bin.root().attached.table);
  std::ranges::sort(edges);
  return edges;
}

class formula_probe {
public:
  /// The formula's mean over the `axes` is of order 1 or more. With `nudged`, the free parameters are moved a
  /// little, which shows the terms that vanish at the point itself.
  formula_probe(expression formula, std::vector<observable> axes, parameter_point point, double tolerance,
                bool nudged)
      : formula_(std::move(formula)), axes_(std::move(axes)), point_(std::move(point)), tolerance_(tolerance),
        nudged_(nudged) {}

  /// The nudge, then each point's coordinates and value.
  [[nodiscard]] std::vector<double> record() const {
    const double nudge = nudged_ ? gentle_nudge() : 0;
    const point_list points = points_in(cells(nudge));
    const std::vector<double> found = values(nudge, points);
    std::vector<double> numbers{nudge};
    for (std::size_t i = 0; i < points.size(); ++i) {
      append(numbers, points[i]);
      numbers.push_back(found[i]);
    }
    return numbers;
  }

  /// Whether a record is of this formula. Rounding may move each value, and in effect each point too.
  [[nodiscard]] bool matches(std::span<const double> numbers) const {
    const std::size_t width = axes_.size() + 1;
    if (numbers.size() <= width || (numbers.size() - 1) % width != 0) return false;
    point_list points;
    std::vector<double> recorded;
    for (std::span rest = numbers.subspan(1); !rest.empty(); rest = rest.subspan(width)) {
      for (const double roundings : {0.0, -8.0, 8.0})
        points.push_back(shifted(rest.first(axes_.size()), roundings));
      recorded.push_back(rest[axes_.size()]);
    }
    const std::vector<double> own = values(numbers.front(), points);
    double height = 0;
    for (const double value : own) height = std::isfinite(value) ? std::max(height, std::abs(value)) : height;
    for (std::size_t i = 0; i < recorded.size(); ++i) {
      const double value = own[3 * i];
      const double margin =
          tolerance_ * std::abs(value) + 1e-14 * height + std::abs(own[3 * i + 2] - own[3 * i + 1]);
      if (std::isfinite(value) != std::isfinite(recorded[i]) || std::abs(value - recorded[i]) > margin)
        return false;
    }
    return true;
  }

private:
  using point_list = std::vector<std::vector<double>>;

  struct cell {
    box sides;
    double share = 1;   ///< of the whole volume
    double urgency = 0; ///< of halving it
  };

  [[nodiscard]] std::vector<double> shifted(std::span<const double> point, double roundings) const {
    std::vector<double> moved{point.begin(), point.end()};
    for (std::size_t i = 0; i < moved.size(); ++i)
      moved[i] +=
          roundings * std::numeric_limits<double>::epsilon() * magnitude({axes_[i].min(), axes_[i].max()}).hi;
    return moved;
  }

  /// Each free parameter moves by its own share of its size, and towards its farther limit.
  [[nodiscard]] parameter_point at(double nudge) const {
    parameter_point moved = point_;
    for (std::size_t i = 0; i < moved.values.size(); ++i) {
      const parameter& p = moved.parameters[i];
      double& value = moved.values[i];
      const double step = nudge * (value == 0 ? 1 : std::abs(value)) * (1 + 1 / static_cast<double>(i + 1));
      const double above = p.max() - value;
      const double below = value - p.min();
      if (!p.fixed()) value += above >= below ? std::min(step, above / 2) : -std::min(step, below / 2);
    }
    return moved;
  }

  [[nodiscard]] std::vector<double> values(double nudge, const point_list& points) const {
    struct columns {
      const std::vector<observable>& axes;
      point_list values;
      const std::vector<double>& operator[](const observable& x) const {
        return values[index_of_name(axes, x.name())];
      }
    } source{axes_, point_list(axes_.size())};
    for (const std::vector<double>& point : points)
      for (std::size_t i = 0; i < point.size(); ++i) source.values[i].push_back(point[i]);
    return event_function{{formula_}, at(nudge), evaluation::careful}(source, points.size()).front();
  }

  /// The largest nudge that changes the formula by a tenth at most, and so keeps it where it is meant to be used.
  [[nodiscard]] double gentle_nudge() const {
    const std::vector<cell> parts = cells(0);
    const point_list points = points_in(parts);
    const std::vector<double> before = values(0, points);
    for (const double nudge : {1e-2, 1e-4, 1e-6, 1e-9, 1e-12, 1e-15}) {
      const std::vector<double> after = values(nudge, points);
      double excess = 0;
      for (std::size_t i = 0; i < parts.size(); ++i)
        if (std::isfinite(before[i]))
          excess += parts[i].share * (std::abs(after[i] - before[i]) - 0.1 * std::max(1.0, std::abs(before[i])));
      if (excess <= 0) return nudge;
    }
    return 0;
  }

  /// Off the cells' centres and diagonals, where unlike formulas are apt to agree.
  static point_list points_in(const std::vector<cell>& parts) {
    point_list points;
    for (const cell& part : parts) {
      std::vector<double>& point = points.emplace_back();
      for (const interval side : part.sides)
        point.push_back(std::lerp(side.lo, side.hi, 0.74 / static_cast<double>(point.size() + 2)));
    }
    return points;
  }

  /// The inside of each bin of each table; without tables, the whole range.
  [[nodiscard]] std::vector<box> first_boxes() const {
    std::vector<box> boxes;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const std::vector<double> edges = edges_in(formula_, axes_[i]);
      std::vector<windows> sides = windows_of(axes_);
      sides[i].clear();
      for (const interval window : axes_[i].windows())
        for (std::size_t k = 1; k < edges.size(); ++k)
          if (const interval bin{std::max(window.lo, edges[k - 1]), std::min(window.hi, edges[k])}; bin.width() > 0)
            sides[i].push_back({bin.lo, std::nextafter(bin.hi, bin.lo)});
      append(boxes, boxes_of(sides));
    }
    return boxes.empty() ? boxes_of(windows_of(axes_)) : boxes;
  }

  /// Halves boxes while they are large, or while interval arithmetic says that a point could miss something in
  /// them.
  [[nodiscard]] std::vector<cell> cells(double nudge) const {
    constexpr double fewest_cells = 12;
    constexpr double negligible = 1e-9;
    const event_function function{{formula_}, at(nudge), evaluation::fast};
    enclosure bounds = function.bounds();
    const std::vector<windows> ranges = windows_of(axes_);
    std::vector<cell> parts;
    const auto add = [&](const box& sides) {
      box columns;
      for (const observable& x : function.observables()) columns.push_back(sides[index_of_name(axes_, x.name())]);
      bounds.enclose(columns);
      double share = 1;
      for (std::size_t i = 0; i < sides.size(); ++i)
        share *= is_discrete(ranges[i]) ? 1 / static_cast<double>(ranges[i].size())
                                        : sides[i].width() / span_of(ranges[i]).width();
      const double hidden = bounds.hidden(0) < largest ? bounds.hidden(0) : 1 / negligible;
      parts.push_back({sides, share, share * (hidden / negligible + fewest_cells)});
      std::ranges::push_heap(parts, {}, &cell::urgency);
    };
    for (const box& sides : first_boxes()) add(sides);
    for (std::size_t left = 256 * axes_.size(); left > 0 && parts.front().urgency > 1; --left) {
      std::ranges::pop_heap(parts, {}, &cell::urgency);
      box sides = std::move(parts.back().sides);
      parts.pop_back();
      interval& widest = sides[widest_side(sides, ranges)];
      for (const interval half : halves(widest)) {
        widest = half;
        add(sides);
      }
    }
    return parts;
  }

  expression formula_;
  std::vector<observable> axes_;
  parameter_point point_;
  double tolerance_;
  bool nudged_;
};

} // namespace fusefit::detail
