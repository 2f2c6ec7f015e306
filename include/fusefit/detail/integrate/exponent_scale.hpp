// The size of an integrand's exponent, which is taken out so that the rest neither overflows nor underflows.
#pragma once

#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/detail/integrate/landmarks.hpp>
#include <fusefit/detail/integrate/piece.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace fusefit::detail {

class exponent_scale {
public:
  /// The graph's columns are the axes, which must outlive it.
  exponent_scale(const graph& g, node_id exponent, const std::vector<windows>& axes)
      : axes_(&axes), bounds_(tape{g, std::array{exponent}}), hill_(g, exponent, axes) {
    boxes_.reserve(most_splits + 64);
  }

  /// Branch and bound for the largest exponent, until it is known to within 100. It starts from the pieces of the
  /// first axis. Over several axes the bounds are loose, so it also climbs.
  double operator()(std::span<const double> inputs, const std::vector<piece>& pieces) {
    bounds_.set_inputs(inputs);
    hill_.set_inputs(inputs);
    reached_ = axes_->size() > 1 ? hill_.climb({}) : -infinity;
    boxes_.clear();
    sides start{};
    for (std::size_t axis = 1; axis < axes_->size(); ++axis) start[axis] = span_of((*axes_)[axis]);
    for (const piece& part : pieces) {
      start.front() = part.range;
      add(start);
    }
    for (std::size_t splits = 0; boxes_.front().most > reached_ + 100 && splits < most_splits; ++splits) {
      std::pop_heap(boxes_.begin(), boxes_.end());
      sides part = boxes_.back().part;
      boxes_.pop_back();
      interval& side = part[widest_side(part, *axes_)];
      for (const interval half : halves(side)) {
        side = half;
        add(part);
      }
    }
    return std::abs(reached_) < 1e290 ? reached_ : 0;
  }

private:
  static constexpr std::size_t most_splits = 500;
  using sides = std::array<interval, most_quadrature_axes>;

  struct bounded_box {
    sides part;
    double most = 0;
    bool operator<(const bounded_box& other) const { return most < other.most; }
  };

  void add(sides part) {
    bounds_.enclose(part);
    boxes_.push_back({part, bounds_.bounds(0).hi});
    std::push_heap(boxes_.begin(), boxes_.end());
    for (interval& side : part) side = {side.middle(), side.middle()};
    bounds_.enclose(part);
    reached_ = max(reached_, bounds_.bounds(0).lo);
  }

  const std::vector<windows>* axes_;
  enclosure bounds_;
  hill hill_;
  std::vector<bounded_box> boxes_;
  double reached_ = 0;
};

} // namespace fusefit::detail
