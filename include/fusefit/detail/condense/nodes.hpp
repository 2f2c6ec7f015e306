// A panel's nodes, and the weights with which they stand for its events: Σ w p(t) is the same over both, for any
// polynomial p of degree 15. The variable t runs from -1 to 1 along the panel.
#pragma once

#include <fusefit/detail/math/pack.hpp>

#include <array>
#include <cstddef>

namespace fusefit::detail::condense {

inline constexpr std::size_t nodes_per_panel = 16;

/// A number for each node, or for each power of t.
struct alignas(64) node_values : std::array<double, nodes_per_panel> {
  /// Adds `scale` times another.
  [[gnu::always_inline]] void add(const node_values& more, double scale = 1) {
    for (std::size_t i = 0; i < nodes_per_panel; i += lanes)
      store(data() + i, multiply_add(pack(scale), load(more.data() + i), load(data() + i)));
  }
};

/// Chebyshev's points in whole steps, so that those of a panel are doubles exactly.
inline constexpr double node_step = 1.0 / 512;
inline constexpr node_values node_places = [] {
  constexpr std::array<int, nodes_per_panel / 2> steps{50, 149, 241, 325, 396, 452, 490, 510};
  node_values t{};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    t[steps.size() + i] = steps[i] * node_step;
    t[steps.size() - 1 - i] = -steps[i] * node_step;
  }
  return t;
}();

/// The weights with which the nodes stand for one event at t: Lagrange's polynomials.
constexpr node_values weights_of_point(double t) {
  node_values weights{};
  for (std::size_t j = 0; j < nodes_per_panel; ++j) {
    long double product = 1;
    for (std::size_t i = 0; i < nodes_per_panel; ++i)
      if (i != j) product *= static_cast<long double>(t - node_places[i]) / (node_places[j] - node_places[i]);
    weights[j] = static_cast<double>(product);
  }
  return weights;
}

/// Adds to a panel's weights those of its lower half (0) or its upper half (1).
inline void add_half(node_values& whole, std::size_t half, const node_values& weights) {
  static constexpr auto of_nodes = [] {
    std::array<node_values, 2 * nodes_per_panel> rows{};
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i] = weights_of_point((node_places[i % nodes_per_panel] + (i < nodes_per_panel ? -1 : 1)) / 2);
    return rows;
  }();
  node_values sum = whole;
  for (std::size_t i = 0; i < nodes_per_panel; ++i) sum.add(of_nodes[half * nodes_per_panel + i], weights[i]);
  whole = sum;
}

/// The weights for the moments Σ w, Σ w t, Σ w t², ..., by way of those of Newton's polynomials. Their rounding
/// errors grow with the degree, but not as fast as the coefficients of a smooth function fall.
inline node_values weights_of_moments(const node_values& of_powers) {
  // Leja's order: each node is as far as can be from those before it.
  static constexpr std::array<std::size_t, nodes_per_panel> in_turn{15, 0, 7, 10, 4, 12, 2, 8,
                                                                    13, 5, 1, 11, 6, 14, 3, 9};
  static constexpr auto of_newton = [] {
    std::array<node_values, nodes_per_panel> rows{};
    for (std::size_t k = 0; k < nodes_per_panel; ++k)
      for (std::size_t j = 0; j <= k; ++j) {
        long double product = 1;
        for (std::size_t i = 0; i <= k; ++i)
          if (i != j) product *= node_places[in_turn[j]] - node_places[in_turn[i]];
        rows[k][in_turn[j]] = static_cast<double>(1 / product);
      }
    return rows;
  }();
  // Unrolled, the moments stay in registers. In memory, each round would wait for the stores of the last.
  std::array<double, nodes_per_panel> moments = of_powers;
  node_values weights{};
#pragma GCC unroll 16
  for (std::size_t k = 0; k < nodes_per_panel; ++k) {
    weights.add(of_newton[k], moments[k]);
#pragma GCC unroll 16
    for (std::size_t i = nodes_per_panel - 1; i > k; --i) moments[i] -= node_places[in_turn[k]] * moments[i - 1];
  }
  return weights;
}

} // namespace fusefit::detail::condense
