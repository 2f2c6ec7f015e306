// An integrand on the panels of its innermost axis.
//
// A panel's error has two parts: what the highest Legendre coefficients say, and what interval arithmetic says
// could hide between the points.
#pragma once

#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/detail/integrate/cuts.hpp>
#include <fusefit/detail/integrate/panel.hpp>
#include <fusefit/detail/simd/machine.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

namespace fusefit::detail {

class line_integrand {
public:
  /// The graph's columns are the axes. No cut may run through a panel.
  line_integrand(const graph& g, node_id integrand, const region& over)
      : axis_(over.axes.size() - 1), range_(span_of(over.axes.back())),
        has_switches_(!switches_of(g, std::array{integrand}).empty()),
        program_(assemble({.nodes = g, .stores = {integrand}})), bounds_(tape{g, std::array{integrand}}) {
    machine_.reserve(program_);
  }

  void set_inputs(std::span<const double> inputs) {
    bounds_.set_inputs(inputs);
    machine_.load(program_, inputs);
  }

  /// `line` has the values of the outer axes.
  integral_estimate operator()(const panel& p, const coordinates& line) {
    std::array<const double*, most_quadrature_axes> columns{};
    for (std::size_t axis = 0; axis <= axis_; ++axis) {
      columns[axis] = points_[axis].data();
      points_[axis].fill(axis < axis_ ? line[axis] : p.side.middle());
    }
    std::array<double, panel::order> weights{};
    p.lay_out(points_[axis_].data(), weights.data());
    machine_.map(columns, values_.size(), std::array{values_.data()});
    integral_estimate found;
    for (std::size_t i = 0; i < panel::order; ++i) {
      values_[i] *= weights[i];
      found.value += values_[i];
      found.size += std::abs(values_[i]);
    }
    found.error = max(hidden_in(p, line), rule_error(std::span{values_}.first<panel::order>(), found.size));
    if (std::isnan(found.error)) found.error = infinity;
    return found;
  }

  /// Whether a root, a logarithm or a division is singular at the end that the panel's points crowd towards.
  bool is_singular(const panel& p, const coordinates& line) {
    keep_branches(p, line);
    const bool singular = find_singularities(p, line);
    bounds_.forget_singularities();
    return singular;
  }

private:
  /// The machine pads what is shorter than this.
  using block = std::array<double, std::max(panel::order, turn)>;

  [[nodiscard]] std::array<interval, most_quadrature_axes> sides(interval side, const coordinates& line) const {
    std::array<interval, most_quadrature_axes> all{};
    for (std::size_t axis = 0; axis <= axis_; ++axis)
      all[axis] = axis < axis_ ? interval{line[axis], line[axis]} : side;
    return all;
  }

  void keep_branches(const panel& p, coordinates point) {
    point[axis_] = inside_of(p.side);
    if (has_switches_) bounds_.keep_branches_of(point);
  }

  bool find_singularities(const panel& p, const coordinates& line) {
    const double end = p.towards == crowding::low ? p.side.lo : p.side.hi;
    const double reach = 64 * resolution_at(end, range_);
    return bounds_.find_singularities(sides({end - reach, end + reach}, line));
  }

  double hidden_in(const panel& p, const coordinates& line) {
    keep_branches(p, line);
    if (p.towards != crowding::none) find_singularities(p, line);
    bounds_.enclose(sides(p.side, line));
    const double height = bounds_.hidden(0);
    if (p.towards == crowding::none) return height * p.side.width();
    bounds_.forget_singularities();
    // A power such as x^-0.3 has no bound however near the end, so the last stretch is left to the samples.
    return std::isfinite(height) || p.side.width() > 1e-9 * range_.width() ? height * p.side.width() : 0;
  }

  alignas(64) std::array<block, most_quadrature_axes> points_{};
  block values_{};
  std::size_t axis_;
  interval range_;
  bool has_switches_;
  program program_;
  machine machine_;
  enclosure bounds_;
};

} // namespace fusefit::detail
