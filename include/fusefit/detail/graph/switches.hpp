// Switches: the places in a formula at which it changes branch, and so may have a kink or a step.
#pragma once

#include <fusefit/detail/graph/graph.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// The numbers of the leaves of one kind that a node depends on.
inline std::vector<std::size_t> leaves_under(const graph& g, std::span<const node_id> roots, op kind) {
  const bool uniform = kind == op::input;
  std::vector<std::size_t> numbers;
  for (const node_id id : g.needed(roots, [&](node_id n) { return !uniform && !g[n].varies(); }))
    if (g[id].code == kind) numbers.push_back(g[id].datum);
  return numbers;
}

/// A comparison, `min`, `max` or `abs` changes branch where its operands meet, and a `bin` at its table's edges.
/// Only those count that vary from point to point, and have a say in the value. Inner ones come first.
inline std::vector<node_id> switches_of(const graph& g, std::span<const node_id> roots) {
  const auto has_no_say = [&](node_id id) {
    return !g[id].varies() || g[id].code == op::shift || g[id].code == op::frozen;
  };
  std::vector<node_id> found = g.needed(roots, has_no_say);
  std::erase_if(found, [&](node_id id) {
    const op code = g[id].code;
    return !g[id].varies() || !(code == op::less || code == op::less_equal || code == op::min || code == op::max ||
                                code == op::abs || code == op::bin);
  });
  return found;
}

/// Whether an input has a say in where a switch changes branch.
inline bool can_move(const graph& g, node_id branching) {
  return g[g[branching].operands[0]].differentiable || g[g[branching].operands[1]].differentiable;
}

/// What changes sign where a switch changes branch.
inline node_id gap_of(graph& g, node_id branching) {
  return g.subtract(g[branching].operands[0], g[branching].operands[1]);
}

} // namespace fusefit::detail
