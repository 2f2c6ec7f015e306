// The boundary terms of an integral's derivatives.
//
// A cut is a point at which the integrand changes branch. Where a parameter moves one, differentiating under the
// integral sign misses what flows across it. So the points of the quadrature move along: between two cuts L and R,
//
//     x = ξ + (1 - t) δL + t δR,      dx = (1 + (δR - δL) / (R - L)) dξ,      t = (ξ - L) / (R - L)
//
// where δ is how far a cut moves as the parameters leave their present values. It is 0, but has derivatives. In ξ
// no cut moves, so the plain rule holds, also at a root such as sqrt(x - a), whose boundary terms are infinite.
#pragma once

#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/graph/switches.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusefit::detail {

/// Dummy variables beyond those of the axes tell each point about the cuts on either side of it.
struct cut_dummy {
  enum field : std::uint8_t {
    position,
    which,         ///< the cut's place among the switches of its axis; -1 for one that stays
    inverse_slope, ///< of that switch's gap, along the axis
    fields
  };

  std::size_t axis = 0;
  std::size_t side = 0; ///< 0 for the cut below, 1 for that above
  field what = position;

  [[nodiscard]] std::size_t number() const { return most_quadrature_axes + (2 * axis + side) * fields + what; }

  static cut_dummy numbered(std::size_t dummy) {
    const std::size_t n = dummy - most_quadrature_axes;
    return {n / fields / 2, n / fields % 2, static_cast<field>(n % fields)};
  }
};

/// The switches of a survey's integrand along an axis. Empty unless one of them can move; and empty if one depends
/// on another axis too, since its cut is a curve, which the moving points would cross.
inline std::vector<node_id> switches_along(const graph& g, node_id survey, std::size_t axis) {
  std::vector<node_id> found;
  for (const node_id id : switches_of(g, g[survey].used())) {
    const std::vector<std::size_t> axes = leaves_under(g, std::array{id}, op::dummy);
    if (!contains(axes, axis)) continue;
    if (axes.size() > 1) return {};
    found.push_back(id);
  }
  for (const node_id id : found)
    if (can_move(g, id)) return found;
  return {};
}

/// `root` with `x` in place of a dummy variable.
inline node_id with_dummy_at(graph& g, node_id root, std::size_t axis, node_id x) {
  return copier{g, g, [&](node_id id) {
                  if (g[id].code == op::dummy) return g[id].datum == axis ? x : id;
                  return g[id].per_point ? no_node : id;
                }}(root);
}

/// δ of the cut on one side. Each step of Newton's method makes one more order of its derivatives exact.
inline node_id shift_of_cut(graph& g, const std::vector<node_id>& switches, std::size_t axis, std::size_t side) {
  const auto told = [&](cut_dummy::field what) { return g.leaf(op::dummy, cut_dummy{axis, side, what}.number()); };
  node_id shift = zero_node;
  for (int order = 1; order <= 2; ++order) {
    const node_id x = g.add(told(cut_dummy::position), shift);
    node_id gap = zero_node;
    for (std::size_t k = 0; k < switches.size(); ++k) {
      if (!can_move(g, switches[k])) continue;
      const node_id is_this = g.make(op::equal, told(cut_dummy::which), g.constant(static_cast<double>(k)));
      gap = g.make(op::select, is_this, with_dummy_at(g, gap_of(g, switches[k]), axis, x), gap);
    }
    const node_id change = g.subtract(gap, g.make(op::frozen, gap));
    shift = g.subtract(shift, g.multiply(change, told(cut_dummy::inverse_slope)));
  }
  return shift;
}

/// An integrand in ξ. One that is the derivative of such an integrand comes back as it is.
inline node_id with_moving_cuts(graph& g, node_id integrand, node_id survey) {
  const std::vector<std::size_t> dummies = leaves_under(g, std::array{integrand}, op::dummy);
  for (const std::size_t dummy : dummies)
    if (dummy >= most_quadrature_axes) return integrand;
  for (const std::size_t axis : dummies) {
    const std::vector<node_id> switches = switches_along(g, survey, axis);
    if (switches.empty()) continue;
    const node_id xi = g.leaf(op::dummy, axis);
    const node_id below = g.leaf(op::dummy, cut_dummy{axis, 0}.number());
    const node_id above = g.leaf(op::dummy, cut_dummy{axis, 1}.number());
    const node_id shift = shift_of_cut(g, switches, axis, 0);
    const node_id stretch =
        g.divide(g.subtract(shift_of_cut(g, switches, axis, 1), shift), g.subtract(above, below));
    const node_id x = g.add(xi, g.add(shift, g.multiply(g.subtract(xi, below), stretch)));
    integrand = g.multiply(with_dummy_at(g, integrand, axis, x), g.add(one_node, stretch));
  }
  return integrand;
}

} // namespace fusefit::detail
