// An upper bound on a density, constant on each of many boxes, and exact accept-reject sampling under it.
//
// The bounds come from interval arithmetic, so no peak is too narrow to be found.
#pragma once

#include <fusefit/generate/detail/staircase.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class envelope {
public:
  /// `bounds` encloses a density of integral 1. Its columns are the `axes` at `places`, or else conditions, whose
  /// intervals are in `sides`. Boxes are halved until the envelope's integral is `goal`, or there are `most_boxes`.
  envelope(enclosure& bounds, box sides, const std::vector<windows>& axes, const std::vector<std::size_t>& places,
           double goal, std::size_t most_boxes)
      : axes_(axes.size()) {
    const double range = span_of(axes.front()).width();
    const auto assess = [&](const box& part) {
      for (std::size_t i = 0; i < axes_; ++i)
        if (places[i] < sides.size()) sides[places[i]] = part[i];
      bounds.enclose(sides);
      cell c{part, std::max(0.0, bounds.bounds(0).hi) * (1 + 1e-9)};
      double volume = 1;
      for (std::size_t i = 0; i < axes_; ++i) volume *= is_discrete(axes[i]) ? 1 : part[i].width();
      // At an integrable pole, such as that of 1 / sqrt(x), the last sliver is taken at its lowest value.
      const double least = std::max(0.0, bounds.bounds(0).lo);
      if (c.height == infinity && least * volume > 0 && least * volume < 1e-7 && least * range > 10 && axes_ == 1)
        c.height = least;
      c.mass = c.height * volume;
      c.floor = least * (1 - 1e-9);
      c.waste = std::isfinite(c.mass) ? c.mass - least * volume : infinity;
      return c;
    };
    std::vector<cell> cells;
    for (const box& part : boxes_of(axes)) cells.push_back(assess(part));
    std::ranges::make_heap(cells, {}, &cell::waste);
    while (!std::ranges::all_of(axes, is_discrete) && total_mass(cells) > goal && cells.size() < most_boxes)
      for (std::size_t splits = 1 + cells.size() / 8; splits > 0; --splits) {
        std::ranges::pop_heap(cells, {}, &cell::waste);
        box part = std::move(cells.back().sides);
        cells.pop_back();
        interval& side = part[widest_side(part, axes)];
        for (const interval half : halves(side)) {
          side = half;
          cells.push_back(assess(part));
          std::ranges::push_heap(cells, {}, &cell::waste);
        }
      }
    integral_ = total_mass(cells);
    if (!usable()) return;
    std::vector<double> masses;
    for (const cell& c : cells) {
      masses.push_back(c.mass);
      heights_.push_back(c.height);
      append(sides_, c.sides);
    }
    choose_ = chooser{masses};
    if (axes_ == 1 && !is_discrete(axes.front())) floors_ = staircase{sides_, floors_of(cells), heights_};
  }

  /// The mean number of proposals for one event.
  [[nodiscard]] double integral() const { return integral_; }
  [[nodiscard]] bool usable() const { return integral_ > 0.5 && integral_ < 1e6; }

  /// Empty unless there is one continuous axis.
  [[nodiscard]] const staircase& floors() const { return floors_; }

  /// Writes a proposal into row `row` of the columns. Returns the height that its density must exceed.
  double propose(random_stream& random, std::span<double* const> columns, std::size_t row) const {
    const std::size_t c = choose_(random.uniform());
    for (std::size_t i = 0; i < axes_; ++i) {
      const interval side = sides_[c * axes_ + i];
      columns[i][row] = std::min(side.hi, side.lo + side.width() * random.uniform());
    }
    return heights_[c] * random.uniform();
  }

private:
  struct cell {
    box sides;
    double height = 0;
    double mass = 0;
    double waste = 0;
    double floor = 0; ///< the density is above this throughout
  };

  static std::vector<double> floors_of(const std::vector<cell>& cells) {
    std::vector<double> floors;
    for (const cell& c : cells) floors.push_back(c.floor);
    return floors;
  }

  static double total_mass(const std::vector<cell>& cells) {
    double sum = 0;
    for (const cell& c : cells) sum += c.mass;
    return sum;
  }

  std::size_t axes_;
  double integral_ = 0;
  std::vector<interval> sides_;
  std::vector<double> heights_;
  chooser choose_;
  staircase floors_;
};

} // namespace fusefit::detail
