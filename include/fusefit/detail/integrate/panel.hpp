// One box of a quadrature: its Gauss-Legendre points, and an integrand's value and error on it.
//
// The error has two parts: what the highest Legendre coefficients say, and what interval arithmetic says could hide
// between the points.
#pragma once

#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/math/detail/region.hpp>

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

/// The sides of a panel in the order of a formula's columns. `columns` has the axis of each.
inline std::array<interval, most_quadrature_axes> sides_of(const panel& p, std::span<const std::size_t> columns) {
  std::array<interval, most_quadrature_axes> sides{};
  for (std::size_t i = 0; i < columns.size(); ++i) sides[i] = p.sides[columns[i]];
  return sides;
}

class panel_integrator {
public:
  /// `columns` has the axis of each of the graph's columns.
  panel_integrator(const graph& g, node_id integrand, std::vector<std::size_t> columns, std::size_t axes)
      : columns_(std::move(columns)), points_(axes), values_(points_.size()),
        program_(assemble({.nodes = g, .stores = {integrand}})), bounds_(tape{g, std::array{integrand}}) {
    machine_.reserve(program_);
  }

  void set_inputs(std::span<const double> inputs) {
    bounds_.set_inputs(inputs);
    machine_.load(program_, inputs);
  }

  /// Fills in all of a panel but its sides.
  void operator()(panel& p, const std::vector<windows>& axes) {
    points_.lay_out(p);
    std::array<const double*, most_quadrature_axes> columns{};
    for (std::size_t i = 0; i < columns_.size(); ++i) columns[i] = points_.column(columns_[i]);
    machine_.map(columns, values_.size(), std::array{values_.data()});
    p.value = p.size = 0;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] *= points_.column(axes.size())[i];
      p.value += values_[i];
      p.size += std::abs(values_[i]);
    }
    bounds_.enclose(sides_of(p, columns_));
    p.error = bounds_.hidden(0);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) p.error *= p.sides[axis].width();
    p.worst_axis = widest_side(p.sides, axes);
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      if (const double error = rule_error(axis, p.size); error > p.error) {
        p.error = error;
        p.worst_axis = axis;
      }
    if (std::isnan(p.error)) p.error = infinity;
  }

private:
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

  std::vector<std::size_t> columns_;
  panel_points points_;
  std::vector<double> values_;
  program program_;
  machine machine_;
  enclosure bounds_;
};

} // namespace fusefit::detail
