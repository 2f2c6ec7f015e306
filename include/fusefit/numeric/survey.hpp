// Adaptive Gauss-Legendre quadrature of `factor * exp(exponent)`.
//
// A panel's error has two parts: what its highest Legendre coefficients say, and what interval arithmetic says
// could hide between its points. The worst panel is halved until their sum is within the tolerance.
#pragma once

#include <fusefit/math/gauss_legendre.hpp>
#include <fusefit/numeric/region.hpp>
#include <fusefit/symbolic/enclosure.hpp>
#include <fusefit/symbolic/rewrite.hpp>
#include <fusefit/vector/machine.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct panel {
  std::array<interval, most_quadrature_axes> sides{};
  double value = 0;
  double size = 0; ///< the integral of the absolute value
  double error = 0;
  std::size_t worst_axis = 0;
};

/// The points of one panel, as columns: the axes, then the weight.
class panel_points {
public:
  static constexpr std::size_t order = 16;

  explicit panel_points(std::size_t axes) : axes_(axes), data_((axes + 1) * size()) {}

  [[nodiscard]] std::size_t size() const { return std::size_t{1} << (4 * axes_); }
  [[nodiscard]] const double* column(std::size_t axis) const { return &data_[axis * size()]; }
  [[nodiscard]] static std::size_t place(std::size_t point, std::size_t axis) {
    return (point >> (4 * axis)) % order;
  }

  static const std::vector<quadrature_point>& rule() {
    static const auto points = gauss_legendre(order);
    return points;
  }

  void lay_out(const panel& p) {
    const auto& points = rule();
    for (std::size_t i = 0; i < size(); ++i) {
      double weight = 1;
      for (std::size_t axis = 0; axis < axes_; ++axis) {
        const double half = p.sides[axis].width() / 2;
        data_[axis * size() + i] = p.sides[axis].middle() + half * points[place(i, axis)].x;
        weight *= half * points[place(i, axis)].weight;
      }
      data_[axes_ * size() + i] = weight;
    }
  }

private:
  std::size_t axes_;
  std::vector<double> data_;
};

class survey {
public:
  survey(const graph& g, node_id id)
      : survey(*static_cast<const region*>(g.attached(id).get()), loop_body{g, g[id].used()}) {}

  /// The uniform nodes whose values run() takes.
  [[nodiscard]] const std::vector<node_id>& coefficients() const { return coefficients_; }
  [[nodiscard]] const std::vector<panel>& panels() const { return panels_; }
  [[nodiscard]] std::size_t axes() const { return region_.axes.size(); }

  /// Chooses the panels. Returns about the largest exponent, or NaN if the accuracy is out of reach.
  double run(std::span<const double> coefficients) {
    std::ranges::copy(coefficients, inputs_.begin());
    bounds_.set_inputs(inputs_);
    inputs_.back() = find_scale();
    bounds_.set_inputs(inputs_);
    machine_.load(program_, inputs_);
    if (refine()) return inputs_.back();
    panels_.clear();
    return not_a_number;
  }

private:
  enum : std::uint8_t { integrand, exponent };

  survey(region over, loop_body body)
      : region_(std::move(over)), coefficients_(body.coefficients), columns_(body.columns),
        inputs_(coefficients_.size() + 1), points_(axes()), values_(points_.size()), bounds_(compile(body)) {
    for (const box& sides : boxes_of(region_.axes)) std::ranges::copy(sides, start_.emplace_back().sides.begin());
    panels_.reserve(1024);
  }

  tape compile(loop_body& body) {
    recipe map;
    graph& g = map.nodes;
    const std::vector<node_id> parts = for_evaluation(body.nodes, g, evaluation::fast)(body.roots);
    const node_id scale = g.leaf(op::input, coefficients_.size());
    map.stores = {g.multiply(parts[0], g.make(op::exp, g.subtract(parts[1], scale)))};
    program_ = assemble(map);
    return {g, std::array{map.stores[0], parts[1]}};
  }

  void enclose(const panel& p) {
    std::array<interval, most_quadrature_axes> sides{};
    for (std::size_t i = 0; i < columns_.size(); ++i) sides[i] = p.sides[columns_[i]];
    bounds_.enclose(sides);
  }

  /// Takes the panel with the largest error off the heap, and puts its halves on after `assess` has seen them.
  template <std::invocable<panel&> Assess>
  void halve_worst(Assess assess) {
    std::ranges::pop_heap(panels_, {}, &panel::error);
    const panel whole = panels_.back();
    panels_.pop_back();
    for (const interval half : halves(whole.sides[whole.worst_axis])) {
      panel part = whole;
      part.sides[whole.worst_axis] = half;
      assess(part);
      panels_.push_back(part);
      std::ranges::push_heap(panels_, {}, &panel::error);
    }
  }

  template <std::invocable<panel&> Assess>
  void restart(Assess assess) {
    panels_.assign(start_.begin(), start_.end());
    for (panel& p : panels_) assess(p);
    std::ranges::make_heap(panels_, {}, &panel::error);
  }

  /// Branch and bound for the largest exponent, until it is known to within 100.
  double find_scale() {
    double reached = -infinity;
    const auto assess = [&](panel& p) {
      enclose(p);
      p.error = bounds_.bounds(exponent).hi;
      p.worst_axis = widest_side(p.sides, region_.axes);
      panel centre = p;
      for (interval& side : centre.sides) side = {side.middle(), side.middle()};
      enclose(centre);
      reached = max(reached, bounds_.bounds(exponent).lo);
    };
    restart(assess);
    while (panels_.front().error > reached + 100 && panels_.size() < 500) halve_worst(assess);
    return std::isfinite(reached) ? reached : 0;
  }

  /// What the two highest Legendre coefficients along an axis say about the error of the rule.
  [[nodiscard]] double rule_error(std::size_t axis, double size) const {
    static const auto polynomials = [] {
      std::array<std::array<double, 2>, panel_points::order> values;
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = legendre(values.size() - 1, panel_points::rule()[i].x);
      return values;
    }();
    double odd = 0;
    double even = 0;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      odd += values_[i] * polynomials[panel_points::place(i, axis)][0];
      even += values_[i] * polynomials[panel_points::place(i, axis)][1];
    }
    // The rule is exact to twice their degree, so its error is about their square; the power 1.5 is a margin.
    const double tail = 30 * (std::abs(odd) + std::abs(even));
    return tail == 0 ? 0 : tail * std::sqrt(std::min(1.0, tail / size));
  }

  void integrate(panel& p) {
    points_.lay_out(p);
    std::array<const double*, most_quadrature_axes> columns{};
    for (std::size_t i = 0; i < columns_.size(); ++i) columns[i] = points_.column(columns_[i]);
    machine_.map(columns, values_.size(), std::array{values_.data()});
    p.value = p.size = 0;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] *= points_.column(axes())[i];
      p.value += values_[i];
      p.size += std::abs(values_[i]);
    }
    enclose(p);
    p.error = bounds_.hidden(integrand);
    for (std::size_t axis = 0; axis < axes(); ++axis) p.error *= p.sides[axis].width();
    p.worst_axis = widest_side(p.sides, region_.axes);
    for (std::size_t axis = 0; axis < axes(); ++axis)
      if (const double error = rule_error(axis, p.size); error > p.error) {
        p.error = error;
        p.worst_axis = axis;
      }
    if (std::isnan(p.error)) p.error = infinity;
  }

  bool refine() {
    const auto assess = [this](panel& p) { integrate(p); };
    restart(assess);
    const std::size_t most_panels = axes() == 3 ? 4000 : 30'000;
    while (panels_.size() < most_panels) {
      double size = 0;
      double error = 0;
      for (const panel& p : panels_) {
        size += p.size;
        error += p.error;
      }
      if (!std::isfinite(size)) return false;
      if (error <= region_.tolerance * size) return true;
      const interval side = panels_.front().sides[panels_.front().worst_axis];
      if (side.middle() == side.lo || side.middle() == side.hi) return false;
      for (std::size_t splits = 1 + panels_.size() / 32; splits > 0; --splits) halve_worst(assess);
    }
    return false;
  }

  region region_;
  std::vector<node_id> coefficients_;
  std::vector<std::size_t> columns_;
  std::vector<double> inputs_; ///< the coefficients, then the scale
  panel_points points_;
  std::vector<double> values_;
  program program_;
  machine machine_;
  enclosure bounds_;
  std::vector<panel> start_;
  std::vector<panel> panels_;
};

} // namespace fusefit::detail
