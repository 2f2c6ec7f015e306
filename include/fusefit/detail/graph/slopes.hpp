// One step of the chain rule, as the table of operations gives it.
#pragma once

#include <fusefit/detail/graph/graph.hpp>

#include <array>
#include <cstddef>
#include <optional>

namespace fusefit::detail {

inline node_id formula_slope(graph& g, op code, node_id a, node_id b, std::size_t operand);

/// A graph's node as a number, so that the table's formulas for slopes add nodes to that graph.
class symbol {
public:
  symbol(double number) : number_(number) {} // NOLINT(google-explicit-constructor)
  symbol(graph& g, node_id id) : g_(&g), id_(id) {}

  [[nodiscard]] node_id in(graph& g) const { return g_ != nullptr ? id_ : g.constant(number_); }

  // clang-format off
  friend symbol operator+(symbol a, symbol b) { return make(op::add, a, b); }
  friend symbol operator-(symbol a, symbol b) { return make(op::subtract, a, b); }
  friend symbol operator*(symbol a, symbol b) { return make(op::multiply, a, b); }
  friend symbol operator/(symbol a, symbol b) { return make(op::divide, a, b); }
  friend symbol operator<(symbol a, symbol b) { return make(op::less, a, b); }
  friend symbol select(symbol test, symbol yes, symbol no) { return make(op::select, test, yes, no); }
  friend symbol sqrt(symbol a) { return make(op::sqrt, a); }
  friend symbol exp(symbol a) { return make(op::exp, a); }
  friend symbol sin(symbol a) { return make(op::sin, a); }
  friend symbol cos(symbol a) { return make(op::cos, a); }
  friend symbol erfcx_real(symbol a, symbol b) { return make(op::erfcx_real, a, b); }
  friend symbol erfcx_imag(symbol a, symbol b) { return make(op::erfcx_imag, a, b); }
  friend symbol log_bessel(symbol a, symbol b) { return make(op::log_bessel, a, b); }
  friend symbol log_bessel_slope(symbol a, symbol b) { return make(op::log_bessel_slope, a, b); }
  friend symbol log_bessel_curvature(symbol a, symbol b) { return make(op::log_bessel_curvature, a, b); }
  // clang-format on

  friend symbol slope_of_formula(op code, symbol a, symbol b, std::size_t operand) {
    return {*a.g_, formula_slope(*a.g_, code, a.id_, b.id_, operand)};
  }

private:
  /// `a` or `b` is a node.
  [[gnu::noinline]] static symbol make(op code, const symbol& a, const symbol& b = 0.0, const symbol& c = 0.0) {
    graph& g = a.g_ != nullptr ? *a.g_ : *b.g_;
    const std::array operands{a.in(g), b.in(g), arity(code) == 3 ? c.in(g) : zero_node};
    return {g, g.make(code, operands[0], operands[1], operands[2])};
  }

  graph* g_ = nullptr;
  node_id id_ = zero_node;
  double number_ = 0;
};

/// An operation has one of these, or else no derivative.
struct differentiation {
  node_id (*slope)(graph&, node_id, std::size_t operand) = nullptr;
  branch<node_id> (*taken)(graph&, node_id) = nullptr;
};

template <op Code>
struct differentiation_column {
  using row = operation<Code>;

  static node_id slope(graph& g, node_id id, [[maybe_unused]] std::size_t operand) {
    const symbol a{g, g[id].operands[0]};
    const symbol y{g, id};
    if constexpr (arity(Code) == 1) {
      return row::slope(a, y).in(g);
    } else {
      const symbol b{g, g[id].operands[1]};
      return (operand == 0 ? row::slope_in_a(a, b, y) : row::slope_in_b(a, b, y)).in(g);
    }
  }

  static node_id looked_up_slope(graph& g, node_id id, std::size_t /*operand*/) {
    return g.make(row::slope_op, g.attached(id), g[id].operands[0]);
  }

  static branch<node_id> taken(graph& g, node_id id) {
    const auto operand = [&](std::size_t i) { return symbol{g, g[id].operands[i]}; };
    const auto nodes = [&](const branch<symbol>& fork) {
      return branch<node_id>{fork.test.in(g), fork.yes.in(g), fork.no.in(g)};
    };
    if constexpr (arity(Code) == 2)
      return nodes(row::taken(operand(0), operand(1)));
    else
      return nodes(row::taken(operand(0), operand(1), operand(2)));
  }

  static constexpr differentiation entry() {
    if constexpr (has_slopes<row>) return {.slope = slope};
    if constexpr (has_slope_op<row>) return {.slope = looked_up_slope};
    if constexpr (has_branches<row>) return {.taken = taken};
    return {};
  }
};

inline std::optional<branch<node_id>> as_branch(graph& g, node_id id) {
  const auto taken = look_up_row<differentiation_column>(g[id].code).taken;
  return taken != nullptr ? std::optional{taken(g, id)} : std::nullopt;
}

/// A node changes by `slope` times the change of `operand`.
struct link {
  node_id operand = no_node;
  node_id slope = zero_node;
};

/// For a node that is no branch, a link to each operand that has derivatives.
inline std::array<link, 2> links(graph& g, node_id id) {
  std::array<link, 2> result;
  const node n = g[id];
  for (std::size_t i = 0; i < arity(n.code); ++i) {
    const node operand = g[n.operands[i]];
    if (!operand.differentiable) continue;
    // The slope of f exp(e) in e is the product itself, which is at hand.
    if (n.code == op::multiply && (operand.code == op::exp || operand.code == op::unit))
      result[i] = {operand.operands[0], id};
    else
      result[i] = {n.operands[i], look_up_row<differentiation_column>(n.code).slope(g, id, i)};
  }
  return result;
}

} // namespace fusefit::detail
