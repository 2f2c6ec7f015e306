// Switches: the places in a formula at which it changes branch, and so may have a kink or a step.
#pragma once

#include <fusefit/detail/graph/graph.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// The numbers of the leaves of one kind that a node depends on.
inline std::vector<std::size_t> leaves_under(const graph& g, std::span<const node_id> roots, op kind) {
  const auto is_uniform = [](const node& n) { return !n.varies(); };
  std::vector<std::size_t> numbers;
  for (const node_id id : g.needed(roots, kind == op::input ? nullptr : +is_uniform))
    if (g[id].code == kind) numbers.push_back(g[id].datum);
  return numbers;
}

/// A comparison, `min`, `max` or `abs` changes branch where its operands meet, and a `bin` at its table's edges.
/// Only those count that vary from point to point, and have a say in the value. Inner ones come first.
inline std::vector<node_id> switches_of(const graph& g, std::span<const node_id> roots) {
  const auto has_no_say = [](const node& n) { return !n.varies() || n.code == op::shift || n.code == op::frozen; };
  std::vector<node_id> found;
  for (const node_id id : g.needed(roots, has_no_say))
    if (g[id].varies() && facts_of(g[id].code).switches) found.push_back(id);
  return found;
}

/// Those of them that have cuts of their own: not the `min` of two comparisons, which is their `&&`.
inline std::vector<node_id> cutting_switches_of(const graph& g, std::span<const node_id> roots) {
  std::vector<node_id> found = switches_of(g, roots);
  if (found.empty()) return found;
  numbering smooth; // the nodes that change between cuts too
  const auto has_smooth_operand = [&](node_id id) {
    return smooth.find(g[id].operands[0]) < smooth.size() || smooth.find(g[id].operands[1]) < smooth.size() ||
           smooth.find(g[id].operands[2]) < smooth.size();
  };
  for (const node_id id : g.needed(found, [](const node& n) { return !n.varies(); }))
    if (g[id].varies() && !facts_of(g[id].code).discrete && (g[id].used().empty() || has_smooth_operand(id)))
      smooth.enrol(id);
  std::erase_if(found, [&](node_id id) { return !has_smooth_operand(id); });
  return found;
}

/// A condition may take only a few values, as a tag does, and a formula may then treat one of them in a way that no
/// node would show. These are the comparisons that can: tests for equality, and those of a condition with a number.
inline std::vector<node_id> exact_tests(const graph& g, std::span<const node_id> roots, std::size_t axes) {
  std::vector<node_id> found;
  for (const node_id id : g.needed(roots, [](const node& n) { return n.code == op::shift; })) {
    const node& n = g[id];
    if (!n.varies() || (n.code != op::equal && n.code != op::less && n.code != op::less_equal)) continue;
    const auto is_bare = [&](node_id operand) {
      return g[operand].code == op::column || g[operand].code == op::constant;
    };
    if ((n.code == op::equal || (is_bare(n.operands[0]) && is_bare(n.operands[1]))) &&
        std::ranges::min(leaves_under(g, std::array{id}, op::column)) >= axes)
      found.push_back(id);
  }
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
