// One part of one axis of a quadrature: its Gauss-Legendre points, and what an integrand's values there say.
#pragma once

#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/math/detail/region.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail {

/// A value for each axis.
using coordinates = std::array<double, most_quadrature_axes>;

/// Not the middle, where a formula may test for equality or have a symmetry.
inline double inside_of(interval range) { return range.lo + range.width() / pi; }

/// The points of a panel may crowd towards one end, by the substitution x = t². That makes a root there smooth, and
/// a logarithm mild.
enum class crowding : std::uint8_t { none, low, high };

struct panel {
  static constexpr std::size_t order = 16;

  interval side;
  crowding towards = crowding::none;

  static const std::vector<quadrature_point>& rule() {
    static const auto points = gauss_legendre(order);
    return points;
  }

  /// The place for t from -1 to 1, and the slope dx/dt there.
  [[nodiscard]] quadrature_point at(double t) const {
    const double half = side.width() / 2;
    if (towards == crowding::none) return {side.middle() + half * t, half};
    const double from_end = half * (1 + t) * (1 + t) / 2;
    return {towards == crowding::low ? side.lo + from_end : side.hi - from_end, half * (1 + t)};
  }

  /// Writes `order` places, and their weights times `scale`.
  void lay_out(double* places, double* weights, double scale = 1) const {
    const quadrature_point* const points = rule().data();
    for (std::size_t i = 0; i < order; ++i) {
      const auto [x, slope] = at(points[i].x);
      places[i] = x;
      weights[i] = scale * slope * points[i].weight;
    }
  }

  /// The halves in t.
  [[nodiscard]] std::array<panel, 2> split() const {
    using enum crowding;
    const double at = side.lo + side.width() * (towards == none ? 0.5 : (towards == low ? 0.25 : 0.75));
    return {{{{side.lo, at}, towards == low ? low : none}, {{at, side.hi}, towards == high ? high : none}}};
  }
};

struct integral_estimate {
  double value = 0;
  double size = 0; ///< the integral of the absolute value
  double error = 0;

  void add(const integral_estimate& more, double weight = 1) {
    value += weight * more.value;
    size += weight * more.size;
    error += weight * more.error;
  }
};

/// Values at a panel's points, times their weights.
using panel_terms = std::span<const double, panel::order>;

/// About the size of the two highest Legendre coefficients.
inline double tail_of(panel_terms terms) {
  static const auto polynomials = [] {
    std::array<std::array<double, 2>, panel::order> values;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = legendre(values.size() - 1, panel::rule()[i].x);
    return values;
  }();
  double odd = 0;
  double even = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    odd += terms[i] * polynomials[i][0];
    even += terms[i] * polynomials[i][1];
  }
  return 30 * (std::abs(odd) + std::abs(even));
}

/// The rule is exact to twice their degree, so its error is about their square; the power 1.5 is a margin.
inline double rule_error(panel_terms terms, double size) {
  const double tail = tail_of(terms);
  return tail == 0 ? 0 : tail * std::sqrt(std::min(1.0, tail / size));
}

/// The polynomial through the integrand in t, at any t.
inline double polynomial_at(panel_terms terms, double t) {
  const std::vector<quadrature_point>& points = panel::rule();
  double sum = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    double above = terms[i];
    double below = points[i].weight;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      above *= k == i ? 1 : t - points[k].x;
      below *= k == i ? 1 : points[i].x - points[k].x;
    }
    sum += above / below;
  }
  return sum;
}

} // namespace fusefit::detail
