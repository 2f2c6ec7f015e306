// Exact derivatives of a graph's nodes, as further nodes of the same graph.
#pragma once

#include <fusefit/detail/graph/moving_cuts.hpp>
#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/graph/slopes.hpp>
#include <fusefit/math/detail/region.hpp>

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The derivatives that are not identically zero, as (variable, node), by rising variable.
using sparse_gradient = std::vector<std::pair<std::size_t, node_id>>;

/// The integral on the points of a survey. Over a sample the scale goes outside, so that equal sums are one node.
inline node_id integral_of(graph& g, node_id integrand, node_id survey) {
  if (!g.attached(survey).over->sample) return g.make(op::integral, integrand, survey);
  const scaled parts = g.split(integrand);
  return g.multiply(parts.scale, g.make(op::integral, parts.shape, survey));
}

/// Forward mode: the derivatives of any node with respect to a few inputs.
class forward_derivatives {
public:
  /// Variable v is input `inputs[v]`; the other inputs are held fixed.
  forward_derivatives(graph& g, const std::vector<std::size_t>& inputs) : g_(&g) {
    for (std::size_t v = 0; v < inputs.size(); ++v) memo(g.leaf(op::input, inputs[v])) = {{{v, one_node}}, true};
  }

  forward_derivatives(const forward_derivatives&) = delete;
  forward_derivatives(forward_derivatives&&) = delete;
  forward_derivatives& operator=(const forward_derivatives&) = delete;
  forward_derivatives& operator=(forward_derivatives&&) = delete;
  ~forward_derivatives() = default;

  [[gnu::noinline]] const sparse_gradient& operator()(node_id root) {
    for (start(root); !open_.empty();) {
      visit& top = open_.back();
      if (top.done == top.count) {
        sparse_gradient slopes = derive(top);
        memo(top.id).slopes = std::move(slopes);
        memo(top.id).known = true;
        open_.pop_back();
      } else {
        const node_id operand = top.operands[top.done];
        top.is_fresh[top.done++] = !memo(operand).known;
        start(operand);
      }
    }
    return memo(root).slopes;
  }

private:
  struct entry {
    sparse_gradient slopes{};
    bool known = false;
    bool was_taken = false; ///< by a sum: see extend()
  };

  /// A node that waits for the derivatives of its operands.
  struct visit {
    node_id id = zero_node;
    std::array<node_id, 3> operands{};
    std::size_t count = 0;
    std::size_t done = 0;
    std::array<bool, 3> is_fresh{}; ///< derived for this node's sake
  };

  entry& memo(node_id id) {
    if (id >= entry_of_.size()) entry_of_.resize(g_->size());
    if (entry_of_[id] == nullptr) entry_of_[id] = &entries_.emplace_back();
    return *entry_of_[id];
  }

  void start(node_id id) {
    if (memo(id).known) return;
    const node n = (*g_)[id];
    if (!n.differentiable || arity(n.code) == 0)
      memo(id).known = true;
    else if (n.code == op::integral)
      open_.push_back({id, {with_moving_cuts(*g_, n.operands[0], n.operands[1])}, 1});
    else
      open_.push_back({id, n.operands, arity(n.code)});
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

  sparse_gradient derive(const visit& ready) {
    graph& g = *g_;
    const node n = g[ready.id];
    const auto of = [&](node_id id) -> const sparse_gradient& { return memo(id).slopes; };
    if (n.code == op::integral)
      return merge(of(ready.operands[0]), {}, [&](node_id x, node_id) { return integral_of(g, x, n.operands[1]); });
    if (n.code == op::change)
      return merge(of(n.operands[0]), {}, [&](node_id, node_id) {
        return g.make(op::change, n.operands[0], n.operands[1], g.add(n.operands[2], one_node));
      });
    bool moves = false;
    for (const node_id operand : n.used()) moves |= !of(operand).empty();
    if (!moves) return {};
    if (const auto fork = as_branch(g, ready.id))
      return merge(of(fork->yes), of(fork->no),
                   [&](node_id x, node_id y) { return g.make(op::select, fork->test, x, y); });
    if (n.code == op::add && can_extend(ready, 1)) return extend(ready, 1);
    if ((n.code == op::add || n.code == op::subtract) && can_extend(ready, 0)) return extend(ready, 0);
    sparse_gradient result;
    for (const link& step : links(g, ready.id))
      if (step.operand != no_node)
        result = merge(result, of(step.operand),
                       [&](node_id sum, node_id x) { return g.add(sum, g.multiply(step.slope, x)); });
    return result;
  }

  bool can_extend(const visit& sum, std::size_t side) {
    constexpr std::size_t worth_taking = 32;
    const entry& longer = memo(sum.operands[side]);
    return sum.is_fresh[side] && !longer.was_taken &&
           longer.slopes.size() > std::max(worth_taking, memo(sum.operands[1 - side]).slopes.size());
  }

  /// In a long sum, each partial sum would copy the gradient of the one before. So it takes that over instead, and
  /// adds the other operand's. If what it took is asked for after all, that is derived again, and then kept.
  sparse_gradient extend(const visit& sum, std::size_t side) {
    graph& g = *g_;
    sparse_gradient result = std::exchange(memo(sum.operands[side]), {.was_taken = true}).slopes;
    const node_id sign = g.constant(g[sum.id].code == op::add ? 1 : -1);
    for (const auto& [v, slope] : memo(sum.operands[1 - side]).slopes) {
      auto place = std::lower_bound(result.begin(), result.end(), std::pair{v, zero_node});
      if (place == result.end() || place->first != v) place = result.insert(place, {v, zero_node});
      place->second = side == 0 ? g.add(place->second, g.multiply(sign, slope)) : g.add(slope, place->second);
      if (place->second == zero_node) result.erase(place);
    }
    return result;
  }

  graph* g_;
  std::deque<entry> entries_;    ///< a deque, so that references outlive its growth
  std::vector<entry*> entry_of_; ///< for each node that has been met
  std::vector<visit> open_;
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

/// The slope of a composite operation in its first or second operand, from its formula.
inline node_id formula_slope(graph& g, op code, node_id a, node_id b, std::size_t operand) {
  graph local;
  const node_id x = local.leaf(op::input, 0);
  const node_id value = expand(local, code, x, local.leaf(op::input, 1));
  const node_id slope = forward_derivatives{local, {operand}}(value).front().second;
  const auto bind = [&](node_id n) { return local[n].code != op::input ? no_node : (local[n].datum == 0 ? a : b); };
  return copier{local, g, bind}(slope);
}

} // namespace fusefit::detail
