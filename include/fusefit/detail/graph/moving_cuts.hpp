// The boundary terms of an integral's derivatives.
//
// A cut is a point at which the integrand changes branch. Where a parameter moves one, differentiating under the
// integral sign misses what flows across it. So the points of the quadrature move along: between two cuts L and R,
//
//     x = ξ + (1 - t) δL + t δR,      dx = (1 + (δR - δL) / (R - L)) dξ,      t = (ξ - L) / (R - L)
//
// where δ is how far a cut moves as the parameters leave their present values. It is 0, but has derivatives. In ξ
// no cut moves, so the plain rule holds, also at a root such as sqrt(x - a), whose boundary terms are infinite.
//
// With several axes this is done from the outermost in, and a cut on a curve also follows the axes outside it.
// Every cut moves by δ = -Σ λ δg, where g is the gap of a switch and λ its *leverage* on the cut. A switch's own
// cut has λ = 1 / slope. detail/integrate/partition.hpp finds those of the places where a boundary turns or meets
// another.
#pragma once

#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/graph/switches.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// Dummy variables beyond those of the axes tell each point about the cuts on either side of it.
struct cut_dummy {
  std::size_t axis = 0;
  std::size_t side = 0; ///< 0 for the cut below, 1 for that above
  /// First come the cut's coordinates, and then the leverage of each switch.
  std::size_t field = 0;

  static constexpr std::size_t first_leverage = most_quadrature_axes;

  [[nodiscard]] std::size_t number() const { return (1 + 2 * field + side) * most_quadrature_axes + axis; }

  static cut_dummy numbered(std::size_t dummy) {
    const std::size_t n = dummy / most_quadrature_axes - 1;
    return {dummy % most_quadrature_axes, n % 2, n / 2};
  }
};

/// A switch of an integrand. Its cuts are found along the innermost of the axes that it depends on.
struct integrand_switch {
  node_id id = zero_node;
  std::vector<std::size_t> axes; ///< in rising order
  bool moves = false;

  [[nodiscard]] bool is_curved() const { return axes.size() > 1; }
  /// Whether it can have leverage on a cut.
  [[nodiscard]] bool is_followed() const { return moves || is_curved(); }
};

/// `axes_are` dummies or columns.
inline std::vector<integrand_switch> integrand_switches(const graph& g, std::span<const node_id> roots,
                                                        op axes_are) {
  std::vector<integrand_switch> found;
  for (const node_id id : cutting_switches_of(g, roots)) {
    found.push_back({id, leaves_under(g, std::array{id}, axes_are), can_move(g, id)});
    std::sort(found.back().axes.begin(), found.back().axes.end());
  }
  return found;
}

inline bool any_moves(const std::vector<integrand_switch>& switches) {
  for (const integrand_switch& s : switches)
    if (s.moves) return true;
  return false;
}

/// Whether the cuts of the axes inside this one change along it.
inline bool bends_inner_cuts(const std::vector<integrand_switch>& switches, std::size_t axis) {
  for (const integrand_switch& s : switches)
    if (s.axes.back() > axis && contains(s.axes, axis)) return true;
  return false;
}

class moving_points {
public:
  moving_points(graph& g, std::vector<integrand_switch> switches) : g_(&g), switches_(std::move(switches)) {
    for (std::size_t axis = 0; axis < most_quadrature_axes; ++axis) {
      const node_id xi = g.leaf(op::dummy, axis);
      const node_id below = told({axis, 0, axis});
      const node_id shift = shift_of_cut(axis, 0);
      const node_id stretch =
          g.divide(g.subtract(shift_of_cut(axis, 1), shift), g.subtract(told({axis, 1, axis}), below));
      const bool stays = shift == zero_node;
      point_[axis] = stays ? xi : g.add(xi, g.add(shift, g.multiply(g.subtract(xi, below), stretch)));
      if (!stays) jacobian_ = g.multiply(jacobian_, g.add(one_node, stretch));
    }
  }

  /// An integrand in ξ.
  node_id operator()(node_id integrand) { return g_->multiply(at(point_, integrand), jacobian_); }

  /// δ of the cut on one side. Each step of Newton's method makes one more order of its derivatives exact.
  node_id shift_of_cut(std::size_t axis, std::size_t side) {
    graph& g = *g_;
    const std::size_t innermost = bends_inner_cuts(switches_, axis) ? most_quadrature_axes : axis;
    point cut = point_;
    for (std::size_t inner = axis; inner < cut.size(); ++inner) cut[inner] = told({axis, side, inner});
    node_id shift = zero_node;
    for (int order = 1; order <= 2; ++order) {
      cut[axis] = g.add(told({axis, side, axis}), shift);
      for (std::size_t k = 0; k < switches_.size(); ++k) {
        const integrand_switch& s = switches_[k];
        if (!s.is_followed() || s.axes.back() < axis || s.axes.back() > innermost) continue;
        const node_id leverage = told({axis, side, cut_dummy::first_leverage + k});
        const node_id gap = g.make(op::select, leverage, at(cut, gap_of(g, s.id)), zero_node);
        shift = g.subtract(shift, g.multiply(leverage, g.subtract(gap, g.make(op::frozen, gap))));
      }
    }
    return shift;
  }

private:
  using point = std::array<node_id, most_quadrature_axes>;

  node_id told(cut_dummy what) { return g_->leaf(op::dummy, what.number()); }

  node_id at(const point& where, node_id root) { return with_dummies(*g_, where)(root); }

  graph* g_;
  std::vector<integrand_switch> switches_;
  point point_{};
  node_id jacobian_ = one_node;
};

/// An integrand in ξ. One that is the derivative of such an integrand comes back as it is.
inline node_id with_moving_cuts(graph& g, node_id integrand, node_id survey) {
  const std::array roots{g[survey].operands[0], g[survey].operands[1]};
  std::vector<integrand_switch> switches = integrand_switches(g, roots, op::dummy);
  if (!any_moves(switches)) return integrand;
  for (const std::size_t dummy : leaves_under(g, std::array{integrand}, op::dummy))
    if (dummy >= most_quadrature_axes) return integrand;
  return moving_points{g, std::move(switches)}(integrand);
}

} // namespace fusefit::detail
