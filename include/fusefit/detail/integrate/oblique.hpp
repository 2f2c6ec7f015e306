// Shears the axes of a quadrature, so that its lines run along no axis and no diagonal.
//
// A cut tells how a boundary moves only where the lines cross it. One that lies along them, as x > c y does at
// c = 0, would have no derivative in c.
#pragma once

#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/math/detail/region.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

namespace fusefit::detail {

struct oblique_integrand {
  node_id factor = one_node;
  node_id exponent = zero_node;
  std::shared_ptr<const region> over;
};

/// The same integral, of formulas in dummies. The ends of the outer ranges become boundaries, which costs time.
inline oblique_integrand with_oblique_lines(graph& g, const region& over, node_id factor, node_id exponent) {
  constexpr std::array slopes{0.0, 0.1370829, 0.2113249, 0.0871557}; // by the sum of two axes' numbers
  const auto range = [&](std::size_t axis) { return span_of(over.axes[axis]); };
  region wider = over;
  std::array<node_id, most_quadrature_axes> point{};
  node_id is_inside = one_node;
  for (std::size_t axis = over.axes.size(); axis-- > 0;) {
    node_id& x = point[axis] = g.leaf(op::dummy, axis);
    if (axis + 1 == over.axes.size()) continue;
    double reach = 0;
    for (std::size_t inner = axis + 1; inner < over.axes.size(); ++inner) {
      const double slope = slopes[axis + inner] * range(axis).width() / range(inner).width();
      x = g.add(x, g.multiply(g.constant(slope),
                              g.subtract(g.leaf(op::dummy, inner), g.constant(range(inner).middle()))));
      reach += slope * span_of(wider.axes[inner]).width() / 2;
    }
    wider.axes[axis] = {{range(axis).lo - reach, range(axis).hi + reach}};
    node_id in_a_window = zero_node;
    for (const auto [lo, hi] : over.axes[axis])
      in_a_window =
          g.make(op::max, in_a_window,
                 g.make(op::min, g.make(op::less, g.constant(lo), x), g.make(op::less, x, g.constant(hi))));
    is_inside = g.make(op::min, is_inside, in_a_window);
  }
  copier sheared = with_dummies(g, point);
  factor = g.make(op::select, is_inside, sheared(factor), zero_node);
  if (g[exponent].per_point)
    exponent = g.make(op::select, is_inside, sheared(exponent), g.constant(exponent_outside));
  return {factor, exponent, std::make_shared<const region>(std::move(wider))};
}

} // namespace fusefit::detail
