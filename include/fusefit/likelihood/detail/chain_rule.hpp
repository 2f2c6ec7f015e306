// From the totals of a pass to the NLL and its derivatives with respect to the parameters.
//
// With coefficients c(θ), J = ∂c/∂θ, and the part G(θ) that has no events (yields and constraints):
//
//     gradient = ∇G - Jᵀ Σ w s
//     outer    = Jᵀ (Σ w s sᵀ) J + ∇∇(constraints)
//     hessian  = Jᵀ (Σ w s sᵀ - Σ w ∇∇f / f) J - Σ_k (Σ w s_k) ∇∇c_k + ∇∇G
//
// These are built as a graph, so that the host and a device run the same steps.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

#include <cstddef>
#include <map>
#include <unordered_map>
#include <vector>

namespace fusefit::detail {

/// Where the results of a pass lie: the value, the gradient, then two lower triangles.
struct result_layout {
  pass_kind kind = pass_kind::value;
  std::size_t parameters = 0;

  static constexpr std::size_t gradient = 1;
  [[nodiscard]] std::size_t outer() const { return gradient + (kind == pass_kind::value ? 0 : parameters); }
  [[nodiscard]] std::size_t hessian() const {
    return outer() + (has_outer_product(kind) ? triangle_size(parameters) : 0);
  }
  [[nodiscard]] std::size_t size() const {
    return hessian() + (kind == pass_kind::hessian ? triangle_size(parameters) : 0);
  }
};

/// The graph's inputs are the pass's totals, followed by the values of imports().
class chain_rule {
public:
  chain_rule(graph& scalars, forward_derivatives& derive, result_layout layout, std::size_t totals)
      : scalars_(scalars), derive_(derive), layout_(layout), totals_(totals), results_(layout.size(), zero_node) {}

  void add_term(const compiled_term& term, const event_loop& loop, std::size_t first_total) {
    add(0, g_.constant(-1), g_.leaf(op::input, first_total));
    if (layout_.kind == pass_kind::value) return;
    event_formula& formula = *loop.formula;
    const moment_list& list = loop.moments;
    const auto total = [&](auto... which) { return g_.leaf(op::input, first_total + list.total_of(which...)); };
    const graph& inner = formula.nodes();
    copier scale{inner, scalars_, [&](node_id id) {
                   return inner[id].code == op::input ? term.coefficients[inner[id].datum] : no_node;
                 }};

    // A lone yield of 0 makes a scale of 1 / 0. That is a possible point only without events, and then adds
    // nothing.
    const auto scale_of = [&](scaled part) {
      const node_id size = import(scale(part.scale));
      return g_.make(op::select, g_.make(op::equal, g_.make(op::abs, size), g_.constant(infinity)), zero_node,
                     size);
    };

    // How each summed score enters the score of each parameter.
    std::vector<row> mixing(list.scores.size());
    std::vector<row> jacobian(term.coefficients.size());
    for (std::size_t k = 0; k < jacobian.size(); ++k) {
      if (!loop.active[k] || formula.scores()[k].scale == zero_node) continue;
      const scaled score = formula.scores()[k];
      const node_id size = scale_of(score);
      for (const auto& [p, slope] : derive_(term.coefficients[k])) {
        jacobian[k][p] = import(slope);
        accumulate(mixing[index_of(list.scores, score.shape)][p], size, import(slope));
      }
      const node_id pull = negated(g_.multiply(size, total(score.shape)));
      add_gradient(term.coefficients[k], pull);
      if (layout_.kind == pass_kind::hessian) add_curvature(layout_.hessian(), term.coefficients[k], pull);
    }
    if (!has_outer_product(layout_.kind)) return;

    std::vector<row> matrix(list.scores.size());
    for (std::size_t i = 0; i < matrix.size(); ++i)
      for (std::size_t j = 0; j < matrix.size(); ++j) matrix[i][j] = total(i, j);
    add_congruence(layout_.outer(), matrix, mixing);
    if (layout_.kind != pass_kind::hessian) return;

    matrix.assign(jacobian.size(), {});
    for (const auto& [k, l, part] : formula.curvatures()) {
      if (!loop.active[k] || !loop.active[l]) continue;
      accumulate(matrix[k][l], negated(scale_of(part)), total(part.shape));
      matrix[l][k] = matrix[k][l];
    }
    add_congruence(layout_.hessian(), matrix, jacobian);
  }

  void add_yields(node_id yields) { add_scalar(yields, layout_.kind == pass_kind::hessian, layout_.hessian()); }
  void add_constraints(node_id constraints) {
    add_scalar(constraints, has_outer_product(layout_.kind), layout_.outer());
  }

  /// Nodes of the scalar graph.
  [[nodiscard]] const std::vector<node_id>& imports() const { return imports_; }

  tape finish() {
    for (std::size_t i = layout_.hessian(); i < layout_.size(); ++i)
      add(i, one_node, results_[i - layout_.hessian() + layout_.outer()]);
    return {g_, results_};
  }

private:
  using row = std::map<std::size_t, node_id>;

  node_id import(node_id scalar) {
    if (scalars_[scalar].code == op::constant) return g_.constant(scalars_[scalar].number());
    const auto [known, is_new] = imported_.try_emplace(scalar);
    if (is_new) {
      known->second = g_.leaf(op::input, totals_ + imports_.size());
      imports_.push_back(scalar);
    }
    return known->second;
  }

  node_id negated(node_id x) { return g_.multiply(g_.constant(-1), x); }
  void accumulate(node_id& sum, node_id a, node_id b) { sum = g_.add(sum, g_.multiply(a, b)); }
  void add(std::size_t result, node_id a, node_id b) { accumulate(results_[result], a, b); }

  void add_gradient(node_id scalar, node_id weight) {
    for (const auto& [p, slope] : derive_(scalar)) add(result_layout::gradient + p, weight, import(slope));
  }

  void add_curvature(std::size_t matrix, node_id scalar, node_id weight) {
    for (const auto& [p, slope] : derive_(scalar))
      for (const auto& [q, second] : derive_(slope))
        if (q <= p) add(matrix + triangle_index(p, q), weight, import(second));
  }

  void add_scalar(node_id scalar, bool curved, std::size_t matrix) {
    add(0, one_node, import(scalar));
    if (layout_.kind != pass_kind::value) add_gradient(scalar, one_node);
    if (curved) add_curvature(matrix, scalar, one_node);
  }

  /// Adds Mᵀ S M to a triangle of the results.
  void add_congruence(std::size_t matrix, const std::vector<row>& s, const std::vector<row>& m) {
    for (std::size_t i = 0; i < s.size(); ++i) {
      row half;
      for (const auto& [j, entry] : s[i])
        for (const auto& [q, slope] : m[j]) accumulate(half[q], entry, slope);
      for (const auto& [p, slope] : m[i])
        for (const auto& [q, entry] : half)
          if (q <= p) add(matrix + triangle_index(p, q), slope, entry);
    }
  }

  graph& scalars_;
  forward_derivatives& derive_;
  result_layout layout_;
  std::size_t totals_;
  graph g_;
  std::vector<node_id> results_;
  std::vector<node_id> imports_;
  std::unordered_map<node_id, node_id> imported_;
};

} // namespace fusefit::detail
