// Ways into and between graphs.
#pragma once

#include <fusefit/detail/graph/graph.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/math/functions.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

constexpr bool has_attachment(op code) { return is_lookup(code) || code == op::survey; }

/// Enters expressions into a graph. `bind` gives the node for each parameter, observable, input and dummy.
class importer {
public:
  using binding = std::function<node_id(const expression&)>;
  /// The node of an operation on these operands; or `no_node`, to have it entered as it is.
  using rule = std::function<node_id(const term&, const std::array<node_id, 3>&)>;

  /// The rule is asked about all that holds a survey.
  importer(graph& target, binding bind, rule for_integrals = {})
      : target_(&target), bind_(std::move(bind)), for_integrals_(std::move(for_integrals)) {}

  node_id operator()(const expression& root) {
    const std::uint32_t place = terms_.add(root);
    while (nodes_.size() < terms_.size()) nodes_.push_back(node_for(terms_[nodes_.size()]));
    return nodes_[place];
  }

private:
  node_id node_for(const term_list::entry& listed) {
    const term& t = listed.node.root();
    if (t.code == op::constant) return target_->constant(t.number);
    if (t.operands.empty()) return bind_(listed.node);
    std::array<node_id, 3> in{};
    for (std::size_t i = 0; i < t.operands.size(); ++i) in[i] = nodes_[listed.operands[i]];
    if (const node_id ruled = t.has_survey ? for_integrals_(t, in) : no_node; ruled != no_node) return ruled;
    return has_attachment(t.code) ? target_->make(t.code, t.attached, in[0], in[1])
                                  : target_->make(t.code, in[0], in[1], in[2]);
  }

  graph* target_;
  binding bind_;
  rule for_integrals_;
  term_list terms_;
  std::vector<node_id> nodes_; ///< of each of those
};

template <op Code>
struct expansion_column {
  static constexpr auto entry() -> expression (*)(expression, expression, expression) {
    if constexpr (facts_of(Code).composite) return apply<Code, expression>;
    return nullptr;
  }
};

/// A formula in the inputs 0 and 1, with the nodes a and b in their places.
inline node_id enter(graph& g, const expression& formula, node_id a, node_id b) {
  return importer{g, [=](const expression& input) { return input.root().number == 0 ? a : b; }}(formula);
}

/// A composite operation on the nodes a and b, in terms of the elementary ones.
inline node_id expand(graph& g, op code, node_id a, node_id b) {
  return enter(g, look_up_row<expansion_column>(code)(placeholder(op::input, 0), placeholder(op::input, 1), 0.0), a,
               b);
}

/// Copies nodes from one graph to another, simplifying on the way. A rule may give a node's replacement instead
/// of `no_node`.
class copier {
public:
  using rule = std::function<node_id(node_id)>;

  /// With `drops_markers`, the copy of a `frozen`, a `shift` or a `sealed` is that of its operand.
  copier(const graph& source, graph& target, rule replace, bool drops_markers = false)
      : source_(&source), target_(&target), replace_(std::move(replace)), drops_markers_(drops_markers) {}

  [[gnu::noinline]] node_id operator()(node_id root) {
    node_id latest = start(root);
    while (!open_.empty()) {
      visit& top = open_.back();
      if (latest != no_node) top.copies[top.done++] = latest;
      if (const node n = (*source_)[top.id]; top.done < arity(n.code)) {
        latest = start(n.operands[top.done]);
      } else {
        latest = keep(top.id, copy(top));
        open_.pop_back();
      }
    }
    return latest;
  }

  std::vector<node_id> operator()(std::span<const node_id> ids) {
    std::vector<node_id> copies(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) copies[i] = (*this)(ids[i]);
    return copies;
  }

  /// Settles the copy of a node that has not been met yet.
  node_id keep(node_id id, node_id its_copy) {
    copied_.enrol(id);
    return copies_.emplace_back(its_copy);
  }

private:
  /// A node that waits for the copies of its operands.
  struct visit {
    node_id id = zero_node;
    std::array<node_id, 3> copies{};
    std::uint32_t done = 0;
  };

  /// A node's copy, or `no_node` if it has to wait.
  node_id start(node_id id) {
    if (const std::size_t known = copied_.find(id); known < copies_.size()) return copies_[known];
    if (const node_id replaced = replace_(id); replaced != no_node) return keep(id, replaced);
    open_.push_back({id});
    return no_node;
  }

  node_id copy(const visit& ready) {
    const node n = (*source_)[ready.id];
    const auto [a, b, c] = ready.copies;
    if (n.code == op::constant) return target_->constant(n.number());
    if (arity(n.code) == 0) return target_->leaf(n.code, n.datum);
    if (drops_markers_ && (n.code == op::frozen || n.code == op::shift || n.code == op::sealed)) return a;
    return has_attachment(n.code) ? target_->make(n.code, source_->attached(ready.id), a, b)
                                  : target_->make(n.code, a, b, c);
  }

  const graph* source_;
  graph* target_;
  rule replace_;
  bool drops_markers_;
  numbering copied_;
  std::vector<node_id> copies_; ///< of each of those
  std::vector<visit> open_;
};

/// Copies within one graph, with other nodes in place of its columns. `column(number)` may give `no_node`.
inline copier with_columns(graph& g, std::function<node_id(std::size_t)> column) {
  return {g, g, [&g, column = std::move(column)](node_id id) {
            if (g[id].code == op::column) return column(g[id].datum);
            return g[id].per_event ? no_node : id;
          }};
}

/// The same for its dummies. The nodes of `point` must outlive the copier.
inline copier with_dummies(graph& g, std::span<const node_id> point) {
  return {g, g, [&g, point](node_id id) {
            if (g[id].code == op::dummy) return point[g[id].datum];
            return g[id].per_point ? no_node : id;
          }};
}

/// Fast evaluation takes exponentials as they come. Careful evaluation first divides each sum of them by its
/// largest term, so that none underflows; it is for the few events that need it.
enum class evaluation : std::uint8_t { fast, careful };

/// Copies nodes for evaluation: the markers that only steer differentiation are gone.
inline copier for_evaluation(const graph& source, graph& target, evaluation mode) {
  const auto constant_marker = [&source, mode](node_id id) {
    if (source[id].code == op::unit) return one_node;
    return source[id].code == op::shift && mode == evaluation::fast ? zero_node : no_node;
  };
  return {source, target, constant_marker, true};
}

/// The sums of exponentials that something is divided by, or whose logarithm is taken. In fast evaluation one of
/// them can overflow and leave the value finite, as in 1 / (1 + exp(x)), but not its derivatives.
inline std::vector<node_id> hidden_sums(const graph& g, std::span<const node_id> roots) {
  std::vector<node_id> found;
  std::vector<char> shifted(g.size());
  std::vector<char> listed(g.size());
  for (const node_id id : g.needed(roots, [](const node& n) { return n.code == op::shift; })) {
    const node& n = g[id];
    shifted[id] = static_cast<char>(n.code == op::shift || shifted[n.operands[0]] != 0 ||
                                    shifted[n.operands[1]] != 0 || shifted[n.operands[2]] != 0);
    const node_id inner = n.code == op::divide ? n.operands[1] : (n.code == op::log ? n.operands[0] : zero_node);
    if (shifted[inner] != 0 && std::exchange(listed[inner], 1) == 0) found.push_back(inner);
  }
  return found;
}

/// The part of some formulas that runs for every event or quadrature point, cut from the part that runs once.
struct loop_body {
  graph nodes;
  std::vector<node_id> roots;
  std::vector<node_id> coefficients; ///< for each input of `nodes`, the uniform node that it stands for
  std::vector<std::size_t> columns;  ///< for each column of `nodes`, the number of its column or dummy

  /// Kept nodes count as columns that have the numbers from this one on.
  static constexpr std::size_t first_kept = std::size_t{1} << 30U;

  /// The `first_columns` get the numbers 0, 1, ... whether the formulas use them or not. The nodes that are `kept`,
  /// in rising order, are read and not computed.
  loop_body(const graph& source, std::span<const node_id> source_roots, std::vector<std::size_t> first_columns = {},
            std::span<const node_id> kept = {})
      : columns(std::move(first_columns)) {
    roots =
        copier{source, nodes, [&](node_id id) {
                 const node& n = source[id];
                 if (const auto place = std::lower_bound(kept.begin(), kept.end(), id);
                     place != kept.end() && *place == id)
                   return nodes.leaf(op::column, enrol<std::size_t>(columns, first_kept + (place - kept.begin())));
                 if (n.code == op::column || n.code == op::dummy)
                   return nodes.leaf(op::column, enrol<std::size_t>(columns, n.datum));
                 if (n.varies() || n.code == op::constant) return no_node;
                 coefficients.push_back(id);
                 return nodes.leaf(op::input, coefficients.size() - 1);
               }}(source_roots);
  }
};

} // namespace fusefit::detail
