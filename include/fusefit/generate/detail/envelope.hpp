// An upper bound on a density, constant on each of many boxes, and exact accept-reject sampling under it.
//
// The bounds come from interval arithmetic, so no peak is too narrow to be found.
#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Chooses an index in proportion to its weight, in constant time (Chen and Asau's guide table).
class chooser {
public:
  chooser() = default;

  /// A small table is made finer, so that the search seldom takes a step, which the processor cannot foresee.
  explicit chooser(const std::vector<double>& weights)
      : guide_(std::max(4 * weights.size(), std::min<std::size_t>(32 * weights.size(), 4096))) {
    double sum = 0;
    for (const double weight : weights) ends_.push_back(sum += weight);
    for (double& end : ends_) end /= sum;
    std::uint32_t index = 0;
    for (std::size_t i = 0; i < guide_.size(); ++i) {
      while (ends_[index] < static_cast<double>(i) / static_cast<double>(guide_.size())) ++index;
      guide_[i] = index;
    }
  }

  /// For `u` in (0, 1).
  std::size_t operator()(double u) const {
    std::size_t index =
        guide_[static_cast<std::size_t>(static_cast<std::int64_t>(u * static_cast<double>(std::ssize(guide_))))];
    while (ends_[index] < u) ++index;
    return index;
  }

  /// The chance of an index, if none before it is chosen.
  [[nodiscard]] double share_of_rest(std::size_t index) const {
    const double start = index == 0 ? 0 : ends_[index - 1];
    return ends_[index] == 1 ? 1 : (ends_[index] - start) / (1 - start);
  }

private:
  std::vector<double> ends_;
  std::vector<std::uint32_t> guide_;
};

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
  }

  /// The mean number of proposals for one event.
  [[nodiscard]] double integral() const { return integral_; }
  [[nodiscard]] bool usable() const { return integral_ > 0.5 && integral_ < 1e6; }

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
  };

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
};

} // namespace fusefit::detail
