// The polynomial through some values on a grid of Chebyshev nodes, as nodes of a graph. Constants fold, so the same
// steps give numbers where the values are numbers.
#pragma once

#include <fusefit/detail/graph/graph.hpp>
#include <fusefit/detail/integrate/panel.hpp>

#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// `order` nodes along each side of a box.
struct chebyshev_grid {
  box sides;
  std::size_t order = 0;
  crowding towards = crowding::none; ///< on each side
  /// An end of a lone side, where the values are the logarithms of a power of the distance times a smooth function.
  /// One more point, the last, lies close to it and tells the power.
  std::optional<double> zero{};

  [[nodiscard]] std::size_t stride(std::size_t axis) const {
    std::size_t step = 1;
    while (axis-- > 0) step *= order;
    return step;
  }
  [[nodiscard]] std::size_t size() const { return stride(sides.size()); }
  [[nodiscard]] std::size_t points() const { return size() + (zero ? 1 : 0); }
  [[nodiscard]] std::size_t digit(std::size_t number, std::size_t axis) const {
    return number / stride(axis) % order;
  }
  [[nodiscard]] double angle(std::size_t k) const {
    return pi * (static_cast<double>(k) + 0.5) / static_cast<double>(order);
  }

  [[nodiscard]] std::vector<double> point(std::size_t number) const {
    if (zero && number == size()) return {std::lerp(*zero, sides.front().middle(), 2e-4)};
    std::vector<double> at;
    for (const interval side : sides)
      at.push_back(panel{side, towards}.at(std::cos(angle(digit(number, at.size())))).x);
    return at;
  }

  [[nodiscard]] std::size_t degree(std::size_t number) const {
    std::size_t sum = 0;
    for (std::size_t axis = 0; axis < sides.size(); ++axis) sum += digit(number, axis);
    return sum;
  }
};

class chebyshev_fit {
public:
  chebyshev_fit(graph& g, chebyshev_grid grid, std::vector<node_id> values)
      : g_(&g), grid_(std::move(grid)), coefficients_(std::move(values)) {
    if (grid_.zero) take_out_power();
    for (std::size_t axis = 0; axis < grid_.sides.size(); ++axis) transform(axis);
  }

  /// That of the distance from the grid's zero; else 0.
  [[nodiscard]] node_id power() const { return power_; }

  /// About the largest error: the sizes of the coefficients of the two highest degrees, and of those left out.
  [[nodiscard]] node_id error() const {
    return sum_of_sizes([&](std::size_t j) { return grid_.degree(j) + 2 >= grid_.order; });
  }

  /// The part of that which is of high degree along one axis.
  [[nodiscard]] node_id error_along(std::size_t axis) const {
    return sum_of_sizes([&](std::size_t j) {
      return grid_.degree(j) + 2 >= grid_.order && grid_.digit(j, axis) * grid_.sides.size() >= grid_.degree(j);
    });
  }

  /// The polynomial of a total degree below the order. Outside the box it is as on the nearest face.
  [[nodiscard]] node_id at(const std::vector<node_id>& point) const {
    graph& g = *g_;
    std::vector<std::vector<node_id>> basis;
    for (const interval side : grid_.sides) {
      const node_id u = variable(point[basis.size()], side);
      std::vector<node_id>& t = basis.emplace_back(std::vector{one_node, u});
      while (t.size() < grid_.order)
        t.push_back(g.subtract(g.multiply(g.constant(2), g.multiply(u, t.back())), t[t.size() - 2]));
    }
    node_id sum = g.multiply(power_, log_distance(point.front()));
    for (std::size_t j = 0; j < grid_.size(); ++j) {
      if (grid_.degree(j) >= grid_.order) continue;
      node_id term = coefficients_[j];
      for (std::size_t axis = 0; axis < basis.size(); ++axis)
        term = g.multiply(term, basis[axis][grid_.digit(j, axis)]);
      sum = g.add(sum, term);
    }
    return sum;
  }

private:
  /// From the grid's zero, if it has one. It stays finite, or an event that lies there would have no derivatives.
  [[nodiscard]] node_id log_distance(node_id x) const {
    if (!grid_.zero) return zero_node;
    graph& g = *g_;
    const node_id distance = g.make(op::abs, g.subtract(x, g.constant(*grid_.zero)));
    return g.make(op::log, g.make(op::max, distance, g.constant(smallest)));
  }

  /// No polynomial follows a logarithm to the last point. So the power is what one misses there of the values, over
  /// what one misses of the logarithm.
  void take_out_power() {
    graph& g = *g_;
    const auto place = [&](std::size_t j) { return g.constant(grid_.point(j).front()); };
    const auto missed = [&](const std::vector<node_id>& values) {
      const chebyshev_fit plain{g, {grid_.sides, grid_.order}, values};
      return g.subtract(values.back(), plain.at({place(grid_.size())}));
    };
    std::vector<node_id> logarithms;
    for (std::size_t j = 0; j < grid_.points(); ++j) logarithms.push_back(log_distance(place(j)));
    power_ = g.make(op::divide, missed(coefficients_), missed(logarithms));
    for (std::size_t j = 0; j < grid_.size(); ++j)
      coefficients_[j] = g.subtract(coefficients_[j], g.multiply(power_, logarithms[j]));
  }

  /// From -1 to 1.
  [[nodiscard]] node_id variable(node_id x, interval side) const {
    graph& g = *g_;
    const bool is_high = grid_.towards == crowding::high;
    const node_id offset = g.subtract(x, g.constant(is_high ? side.hi : side.lo));
    const node_id share = g.make(
        op::min, g.make(op::max, g.multiply(g.constant((is_high ? -1 : 1) / side.width()), offset), zero_node),
        one_node);
    return g.subtract(g.multiply(g.constant(2), grid_.towards == crowding::none ? share : g.make(op::sqrt, share)),
                      one_node);
  }

  /// The discrete cosine transform along one axis.
  void transform(std::size_t axis) {
    const std::vector<node_id> values = coefficients_;
    const std::size_t stride = grid_.stride(axis);
    for (std::size_t j = 0; j < grid_.size(); ++j) {
      const std::size_t degree = grid_.digit(j, axis);
      const double weight = (degree == 0 ? 1.0 : 2.0) / static_cast<double>(grid_.order);
      coefficients_[j] = zero_node;
      for (std::size_t k = 0; k < grid_.order; ++k) {
        const node_id wave = g_->constant(weight * std::cos(static_cast<double>(degree) * grid_.angle(k)));
        coefficients_[j] = g_->add(coefficients_[j], g_->multiply(wave, values[j - degree * stride + k * stride]));
      }
    }
  }

  template <std::predicate<std::size_t> Counts>
  [[nodiscard]] node_id sum_of_sizes(Counts counts) const {
    node_id sum = zero_node;
    for (std::size_t j = 0; j < grid_.size(); ++j)
      if (counts(j)) sum = g_->add(sum, g_->make(op::abs, coefficients_[j]));
    return sum;
  }

  graph* g_;
  chebyshev_grid grid_;
  std::vector<node_id> coefficients_;
  node_id power_ = zero_node;
};

} // namespace fusefit::detail
