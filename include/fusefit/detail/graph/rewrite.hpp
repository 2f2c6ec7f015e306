// Ways into and between graphs.
#pragma once

#include <fusefit/detail/graph/graph.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/math/functions.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Enters expressions into a graph. `bind` gives the node for each parameter, observable and input.
class importer {
public:
  using binding = std::function<node_id(const expression&)>;

  importer(graph& target, binding bind) : target_(&target), bind_(std::move(bind)) {}

  node_id operator()(const expression& root) {
    return walk_(root, [this](const expression& e, std::vector<node_id>& operands) {
      const term& t = root_of(e);
      if (t.code == op::constant) return target_->constant(t.number);
      if (t.code == op::dummy) return target_->leaf(op::dummy, static_cast<std::size_t>(t.number));
      if (operands.empty()) return bind_(e);
      const node_id b = operands.size() > 1 ? operands[1] : zero_node;
      if (t.attached) return target_->make(t.code, t.attached, operands[0], b);
      return target_->make(t.code, operands[0], b, operands.size() > 2 ? operands[2] : zero_node);
    });
  }

private:
  graph* target_;
  binding bind_;
  expression_walk<node_id> walk_;
};

/// A special function of the nodes a and b, in terms of the elementary ones.
inline node_id expand(graph& g, op code, node_id a, node_id b) {
  return importer{g, [=](const expression& input) { return root_of(input).number == 0 ? a : b; }}(expansion(code));
}

/// Copies nodes from one graph to another, simplifying on the way. A rule may give a node's replacement instead
/// of `no_node`.
class copier {
public:
  using rule = std::function<node_id(node_id, copier&)>;

  copier(const graph& source, graph& target, rule replace)
      : source_(&source), target_(&target), replace_(std::move(replace)) {}

  node_id operator()(node_id id) {
    if (const auto known = copies_.find(id); known != copies_.end()) return known->second;
    const node_id replaced = replace_(id, *this);
    return copies_[id] = replaced != no_node ? replaced : copy(id);
  }

  std::vector<node_id> operator()(std::span<const node_id> ids) {
    std::vector<node_id> copies;
    copies.reserve(ids.size());
    for (const node_id id : ids) copies.push_back((*this)(id));
    return copies;
  }

private:
  node_id copy(node_id id) {
    const node n = (*source_)[id];
    if (n.code == op::constant) return target_->constant(n.number());
    if (arity(n.code) == 0) return target_->leaf(n.code, n.datum);
    std::array<node_id, 3> in{};
    for (std::size_t i = 0; i < arity(n.code); ++i) in[i] = (*this)(n.operands[i]);
    if (is_lookup(n.code) || n.code == op::survey)
      return target_->make(n.code, source_->attached(id), in[0], in[1]);
    return target_->make(n.code, in[0], in[1], in[2]);
  }

  const graph* source_;
  graph* target_;
  rule replace_;
  std::unordered_map<node_id, node_id> copies_;
};

/// Fast evaluation takes exponentials as they come. Careful evaluation shifts them into range first.
enum class evaluation : std::uint8_t { fast, careful };

/// Copies nodes for evaluation: the markers that only steer differentiation are gone.
inline copier for_evaluation(const graph& source, graph& target, evaluation mode) {
  return {source, target, [&source, mode](node_id id, copier& copy) {
            const node n = source[id];
            if (n.code == op::unit) return one_node;
            if (n.code == op::shift && mode == evaluation::fast) return zero_node;
            return n.code == op::frozen || n.code == op::shift ? copy(n.operands[0]) : no_node;
          }};
}

/// The sums of exponentials that something is divided by, or whose logarithm is taken. In fast evaluation one of
/// them can overflow and leave the value finite, as in 1 / (1 + exp(x)), but not its derivatives.
inline std::vector<node_id> hidden_sums(const graph& g, std::span<const node_id> roots) {
  std::vector<node_id> found;
  std::vector<char> shifted(g.size());
  for (const node_id id : g.needed(roots, [&](node_id n) { return g[n].code == op::shift; })) {
    const node& n = g[id];
    shifted[id] = static_cast<char>(n.code == op::shift || shifted[n.operands[0]] != 0 ||
                                    shifted[n.operands[1]] != 0 || shifted[n.operands[2]] != 0);
    const node_id inner = n.code == op::divide ? n.operands[1] : (n.code == op::log ? n.operands[0] : zero_node);
    if (shifted[inner] != 0) enrol(found, inner);
  }
  return found;
}

/// The part of some formulas that runs for every event or quadrature point, cut from the part that runs once.
struct loop_body {
  graph nodes;
  std::vector<node_id> roots;
  std::vector<node_id> coefficients; ///< for each input of `nodes`, the uniform node that it stands for
  std::vector<std::size_t> columns;  ///< for each column of `nodes`, the number of its column or dummy

  loop_body(const graph& source, std::span<const node_id> source_roots) {
    roots = copier{source, nodes, [&](node_id id, copier&) {
                     const node& n = source[id];
                     if (n.code == op::column || n.code == op::dummy)
                       return nodes.leaf(op::column, enrol<std::size_t>(columns, n.datum));
                     if (n.varies() || n.code == op::constant) return no_node;
                     return nodes.leaf(op::input, enrol(coefficients, id));
                   }}(source_roots);
  }
};

} // namespace fusefit::detail
