// Exact derivatives of a graph's nodes, as further nodes of the same graph.
#pragma once

#include <fusefit/detail/graph/moving_cuts.hpp>
#include <fusefit/detail/graph/rewrite.hpp>

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The derivatives that are not identically zero, as (variable, node), by rising variable.
using sparse_gradient = std::vector<std::pair<std::size_t, node_id>>;

/// A node that is `yes` where `test` is not 0, else `no`.
struct branch {
  node_id test, yes, no;
};

inline std::optional<branch> as_branch(graph& g, node_id id) {
  const auto [a, b, c] = g[id].operands;
  switch (g[id].code) {
  case op::select: return branch{a, b, c};
  case op::min: return branch{g.make(op::less, a, b), a, b};
  case op::max: return branch{g.make(op::less, b, a), a, b};
  default: return std::nullopt;
  }
}

inline node_id voigt_partial(graph& g, node_id id, std::size_t operand);

/// The derivative of a node with respect to its first or second operand.
inline node_id partial(graph& g, node_id id, std::size_t operand) {
  const op code = g[id].code;
  const node_id a = g[id].operands[0];
  const node_id b = g[id].operands[1];
  const auto times = [&](double k, node_id x) { return g.multiply(g.constant(k), x); };
  const auto inverse = [&](node_id x) { return g.make(op::divide, one_node, x); };
  const auto square = [&](node_id x) { return g.multiply(x, x); };
  const auto bell = [&] { return g.make(op::exp, times(-1, square(a))); };
  switch (code) {
  case op::add: return one_node;
  case op::subtract: return g.constant(operand == 0 ? 1 : -1);
  case op::multiply: return operand == 0 ? b : a;
  case op::divide: return operand == 0 ? inverse(b) : times(-1, g.multiply(id, inverse(b)));
  case op::abs: return g.make(op::select, g.make(op::less, a, zero_node), g.constant(-1), one_node);
  // 0 at 0, so that a root which has been clamped to 0 has the derivative of a constant.
  case op::sqrt: return times(0.5, g.make(op::select, g.make(op::less, zero_node, a), inverse(id), zero_node));
  case op::expm1: return g.make(op::exp, a);
  case op::log: return inverse(a);
  case op::log1p: return inverse(g.add(one_node, a));
  case op::sin: return g.make(op::cos, a);
  case op::cos: return times(-1, g.make(op::sin, a));
  case op::atan: return inverse(g.add(one_node, square(a)));
  case op::tanh: return g.subtract(one_node, square(id));
  case op::asinh: return inverse(g.make(op::sqrt, g.add(one_node, square(a))));
  case op::erf: return times(2 / sqrt_pi, bell());
  case op::erfc: return times(-2 / sqrt_pi, bell());
  case op::erfcx: return times(2, g.subtract(g.multiply(a, id), g.constant(1 / sqrt_pi)));
  case op::dawson: return g.subtract(one_node, times(2, g.multiply(a, id)));
  case op::voigt: return voigt_partial(g, id, operand);
  default: return id; // exp and unit
  }
}

/// One step of the chain rule: a node changes by `slope` times the change of `operand`.
struct link {
  node_id operand = no_node;
  node_id slope = zero_node;
};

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
      result[i] = {n.operands[i], partial(g, id, i)};
  }
  return result;
}

/// Forward mode: the derivatives of any node with respect to a few inputs.
class forward_derivatives {
public:
  /// Variable v is input `inputs[v]`; the other inputs are held fixed.
  forward_derivatives(graph& g, const std::vector<std::size_t>& inputs) : g_(&g) {
    for (std::size_t v = 0; v < inputs.size(); ++v) memo(g.leaf(op::input, inputs[v])) = {{{v, one_node}}};
  }

  const sparse_gradient& operator()(node_id id) {
    std::optional<sparse_gradient>& known = memo(id);
    if (!known) known = derive(id);
    return *known;
  }

private:
  std::optional<sparse_gradient>& memo(node_id id) {
    if (id >= known_.size()) known_.resize(g_->size());
    return known_[id];
  }

  template <std::invocable<node_id, node_id> Combine>
  static sparse_gradient merge(const sparse_gradient& a, const sparse_gradient& b, Combine combine) {
    sparse_gradient result;
    for (auto i = a.begin(), j = b.begin(); i != a.end() || j != b.end();) {
      const std::size_t v = j == b.end() || (i != a.end() && i->first < j->first) ? i->first : j->first;
      const node_id x = i != a.end() && i->first == v ? (i++)->second : zero_node;
      const node_id y = j != b.end() && j->first == v ? (j++)->second : zero_node;
      if (const node_id both = combine(x, y); both != zero_node) result.emplace_back(v, both);
    }
    return result;
  }

  sparse_gradient derive(node_id id) {
    graph& g = *g_;
    const node n = g[id];
    if (!n.differentiable) return {};
    if (n.code == op::integral)
      return merge((*this)(with_moving_cuts(g, n.operands[0], n.operands[1])), {},
                   [&](node_id x, node_id) { return g.make(op::integral, x, n.operands[1]); });
    bool moves = false;
    for (const node_id operand : n.used()) moves |= !(*this)(operand).empty();
    if (!moves) return {};
    if (const auto fork = as_branch(g, id))
      return merge((*this)(fork->yes), (*this)(fork->no),
                   [&](node_id x, node_id y) { return g.make(op::select, fork->test, x, y); });
    sparse_gradient result;
    for (const link& step : links(g, id))
      if (step.operand != no_node)
        result = merge(result, (*this)(step.operand),
                       [&](node_id sum, node_id x) { return g.add(sum, g.multiply(step.slope, x)); });
    return result;
  }

  graph* g_;
  std::deque<std::optional<sparse_gradient>> known_; // a deque, so that references outlive its growth
};

/// Reverse mode: `seed` times the derivative of `root` with respect to each of the first `count` inputs.
inline std::vector<node_id> reverse_derivatives(graph& g, node_id root, node_id seed, std::size_t count) {
  // Where its guard is 0 a node lies in a branch not taken, and its adjoint may be NaN.
  struct adjoint {
    node_id value = zero_node;
    node_id guard = one_node;
  };
  const auto guarded = [&](adjoint a) { return g.make(op::select, a.guard, a.value, zero_node); };
  const auto both = [&](node_id a, node_id b) { return a == one_node ? b : g.make(op::min, a, b); };

  std::vector<adjoint> adjoints(root + 1);
  const auto add = [&](node_id id, adjoint more) {
    if (id == no_node || !g[id].differentiable) return;
    adjoint& sum = adjoints[id];
    if (sum.value == zero_node || sum.guard == more.guard)
      sum = {g.add(sum.value, more.value), more.guard};
    else if (sum.guard == one_node || more.guard == one_node)
      sum = {g.add(guarded(sum), guarded(more)), one_node};
    else
      sum = {g.add(guarded(sum), guarded(more)), g.make(op::max, sum.guard, more.guard)};
  };

  std::vector<node_id> result(count, zero_node);
  add(root, {seed, one_node});
  for (node_id id = root; id > one_node; --id) {
    const adjoint here = adjoints[id];
    if (here.value == zero_node) continue;
    if (g[id].code == op::input) {
      result[g[id].datum] = guarded(here);
    } else if (const auto fork = as_branch(g, id)) {
      add(fork->yes, {here.value, both(here.guard, fork->test)});
      add(fork->no, {here.value, both(here.guard, g.make(op::equal, fork->test, zero_node))});
    } else {
      for (const link& step : links(g, id)) add(step.operand, {g.multiply(here.value, step.slope), here.guard});
    }
  }
  return result;
}

/// Differentiates the formula itself: Faddeeva's differential equation loses its digits in the tails.
inline node_id voigt_partial(graph& g, node_id id, std::size_t operand) {
  graph local;
  const node_id x = local.leaf(op::input, 0);
  const node_id value = expand(local, op::voigt, x, local.leaf(op::input, 1));
  const node_id slope = forward_derivatives{local, {operand}}(value).front().second;
  const std::array<node_id, 3> operands = g[id].operands;
  return copier{local, g, [&](node_id n, copier&) {
                  return local[n].code == op::input ? operands[local[n].datum] : no_node;
                }}(slope);
}

} // namespace fusefit::detail
