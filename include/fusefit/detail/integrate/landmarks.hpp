// Finds what the points of an outer axis could miss: a narrow peak, or a small island between cuts.
//
// Along the innermost axis, bounds rule those out. Over several axes they are too loose to. But the operations that
// can make a peak or an island are few, and their operands are smooth even where their results are not. So each
// such operation has a *height*, like the operand of an exponential, whose summit is found by climbing.
#pragma once

#include <fusefit/detail/graph/moving_cuts.hpp>
#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/math/detail/region.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// A formula of a graph's columns, and the search for its highest point.
class hill {
public:
  hill(const graph& g, node_id height, const std::vector<windows>& axes)
      : height_(g, std::array{height}), used_(leaves_under(g, std::array{height}, op::column)),
        summit_(axes.size()), trial_(axes.size()), steps_(axes.size()) {
    for (const windows& axis : axes) ranges_.push_back(span_of(axis));
    free_.reserve(used_.size());
  }

  void set_inputs(std::span<const double> inputs) { height_.set_inputs(inputs); }
  [[nodiscard]] bool depends_on(std::size_t axis) const { return contains(used_, axis); }
  [[nodiscard]] double summit(std::size_t axis) const { return summit_[axis]; }

  /// Climbs from the best point of a coarse grid, with the first axes `held` at these values. Returns the height.
  double climb(std::span<const double> held) {
    constexpr std::size_t grid = 5;
    free_.clear();
    std::size_t points = 1;
    for (const std::size_t axis : used_)
      if (axis >= held.size()) {
        free_.push_back(axis);
        steps_[axis] = ranges_[axis].width() / (2 * grid);
        points *= grid;
      }
    std::copy(held.begin(), held.end(), trial_.begin());
    summit_ = trial_;
    top_ = -infinity;
    for (std::size_t point = 0; point < points; ++point) {
      for (std::size_t rest = point; const std::size_t axis : free_) {
        trial_[axis] = ranges_[axis].lo + steps_[axis] * (2 * static_cast<double>(rest % grid) + 0.9);
        rest /= grid;
      }
      take_if_higher();
    }
    for (int round = 0; round < 400 && std::isfinite(top_) && step_along_each_axis(); ++round) {}
    return top_;
  }

  /// How far below the summit it is after a move along one axis.
  double drop(std::size_t axis, double move) {
    trial_ = summit_;
    trial_[axis] += move;
    return top_ - height_(trial_);
  }

private:
  bool take_if_higher() {
    const double height = height_(trial_);
    if (!(height > top_)) return false;
    top_ = height;
    summit_ = trial_;
    return true;
  }

  /// A step that gains grows, and one that does not shrinks and turns round. Says whether any is still worth
  /// taking.
  bool step_along_each_axis() {
    bool goes_on = false;
    for (const std::size_t axis : free_) {
      trial_ = summit_;
      trial_[axis] = std::clamp(summit_[axis] + steps_[axis], ranges_[axis].lo, ranges_[axis].hi);
      steps_[axis] *= take_if_higher() ? 2 : -0.5;
      goes_on = goes_on || std::abs(steps_[axis]) > 1e-11 * ranges_[axis].width();
    }
    return goes_on;
  }

  point_function height_;
  std::vector<std::size_t> used_;
  std::vector<std::size_t> free_;
  std::vector<interval> ranges_;
  std::vector<double> summit_;
  std::vector<double> trial_;
  std::vector<double> steps_;
  double top_ = 0;
};

/// A formula that falls by 4 from the top of an operation's peak to its flank; or `no_node`.
inline node_id height_of_peak(graph& g, node_id id) {
  const auto [a, b, c] = g[id].operands;
  const auto times = [&](double factor, node_id x) { return g.multiply(g.constant(factor), x); };
  switch (g[id].code) {
  case op::exp:
  case op::expm1: return a;
  case op::divide: return times(-3, g.make(op::log, g.make(op::abs, b)));
  case op::voigt: return times(3, g.make(op::log, id));
  case op::atan:
  case op::tanh:
  case op::erf:
  case op::erfc: return times(-2, g.make(op::abs, a));
  default: return no_node;
  }
}

/// The places along an axis at which its panels should start, so that each narrow peak has some of its own size.
class peak_finder {
public:
  /// The graph's columns are the axes. It gains a few nodes.
  peak_finder(graph& g, node_id integrand, const std::vector<windows>& axes) {
    std::vector<node_id> heights;
    for (const node_id id : g.needed(std::array{integrand}))
      if (const node_id height = g[id].varies() ? height_of_peak(g, id) : no_node; height != no_node)
        enrol(heights, height);
    for (const node_id height : heights) hills_.emplace_back(g, height, axes);
  }

  void set_inputs(std::span<const double> inputs) {
    for (hill& h : hills_) h.set_inputs(inputs);
  }

  /// For the axis that follows those which are `held`. In rising order; some may lie outside the range.
  void find(std::span<const double> held, interval range, std::vector<double>& places) {
    const std::size_t axis = held.size();
    places.clear();
    for (hill& h : hills_) {
      if (!h.depends_on(axis) || !std::isfinite(h.climb(held))) continue;
      for (const double side : {-1.0, 1.0}) {
        double reach = range.width() / 16;
        if (!(h.drop(axis, side * reach) > flank)) continue;
        while (reach > finest * range.width() && h.drop(axis, side * reach / 2) > flank) reach /= 2;
        if (reach <= finest * range.width()) continue; // a pole, which the points do see
        for (bool is_high = true; is_high && reach < range.width() / 8; reach *= 4) {
          places.push_back(h.summit(axis) + side * reach);
          is_high = h.drop(axis, side * reach) < foot;
        }
      }
    }
    std::sort(places.begin(), places.end());
  }

private:
  static constexpr double flank = 4;
  static constexpr double foot = 40;
  static constexpr double finest = 1e-10;

  std::vector<hill> hills_;
};

} // namespace fusefit::detail
