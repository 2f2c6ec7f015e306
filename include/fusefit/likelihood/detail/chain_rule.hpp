// From the totals of a pass to the NLL and its derivatives with respect to the parameters.
//
// With coefficients c(θ), J = ∂c/∂θ, the scores s = ∇f / f in the coefficients, and the part G(θ) that has no
// events (yields and constraints):
//
//     gradient = ∇G - Jᵀ Σ w s
//     outer    = Jᵀ (Σ w s sᵀ) J + ∇∇(constraints)
//     hessian  = Jᵀ (Σ w s sᵀ - Σ w ∇∇f / f) J - Σ_k (Σ w s_k) ∇∇c_k + ∇∇G
//
// These are built as a graph, so that the host and a device run the same steps. Only large matrices are left to
// loops on the host.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/likelihood/detail/compiled_term.hpp>
#include <fusefit/likelihood/detail/host_matrices.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The graph's inputs are the totals, followed by the values of imports().
class chain_rule {
public:
  /// A matrix or product with more rows or parameters than this is left to the host.
  static constexpr std::size_t most_in_graph = 256;

  chain_rule(graph& scalars, forward_derivatives& derive, result_layout layout, std::size_t totals)
      : scalars_(scalars), derive_(derive), layout_(layout), totals_(totals), results_(layout.outer(), zero_node),
        outer_{sparse_matrix(has_outer_product(layout.kind) ? layout.parameters : 0)},
        curvature_{sparse_matrix(layout.kind == pass_kind::hessian ? layout.parameters : 0)} {}

  void add_term(const compiled_term& term, const event_loop& loop, std::size_t first_total) {
    accumulate(results_.front(), g_.constant(-1), total(first_total));
    if (layout_.kind == pass_kind::value) return;
    event_formula& formula = *loop.formula;
    const moment_list& list = loop.moments;
    const auto sum_of = [&](node_id moment) { return total(first_total + list.total_of(moment)); };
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

    sparse_matrix jacobian(term.coefficients.size());
    sparse_matrix mixing(list.scores.size()); // how each summed score enters the score of each parameter
    for (std::size_t k = 0; k < jacobian.size(); ++k) {
      if (!loop.active[k] || formula.scores()[k].scale == zero_node) continue;
      const scaled score = formula.scores()[k];
      const node_id size = scale_of(score);
      const node_id pull = negated(g_.multiply(size, sum_of(score.shape)));
      add_gradient(term.coefficients[k], pull);
      if (!has_outer_product(layout_.kind)) continue;
      jacobian[k] = slopes_of(term.coefficients[k]);
      for (const auto& [p, slope] : jacobian[k])
        accumulate(entry(mixing[list.place_of(score.shape)], p), size, slope);
      if (layout_.kind == pass_kind::hessian) add_curvature(curvature_, term.coefficients[k], pull);
    }
    if (!has_outer_product(layout_.kind)) return;
    add_product(outer_, {.m = std::move(mixing), .first_total = first_total + list.total_of(0, 0)});
    if (layout_.kind != pass_kind::hessian) return;

    sparse_matrix second(jacobian.size());
    for (const auto& [k, l, part] : formula.curvatures()) {
      if (!loop.active[k] || !loop.active[l]) continue;
      accumulate(entry(second[k], l), negated(scale_of(part)), sum_of(part.shape));
      const node_id sum = entry(second[k], l);
      entry(second[l], k) = sum;
    }
    add_product(curvature_, {std::move(jacobian), std::move(second)});
  }

  /// Both count with a `weight` of 1 or 0.
  void add_yields(node_id yields, node_id weight) {
    add_scalar(yields, weight);
    if (layout_.kind == pass_kind::hessian) add_curvature(curvature_, yields, weight);
  }

  void add_constraints(node_id constraints, node_id weight) {
    add_scalar(constraints, weight);
    if (has_outer_product(layout_.kind)) add_curvature(outer_, constraints, weight);
  }

  /// Its totals are as dense_constraint orders them.
  void add_dense_constraint(std::span<const node_id> residuals, std::size_t first_total) {
    accumulate(results_.front(), one_node, total(first_total));
    if (layout_.kind == pass_kind::value) return;
    sparse_matrix jacobian;
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      const node_id pull = total(first_total + 1 + i);
      add_gradient(residuals[i], pull);
      if (!has_outer_product(layout_.kind)) continue;
      jacobian.push_back(slopes_of(residuals[i]));
      add_curvature(outer_, residuals[i], pull);
    }
    if (has_outer_product(layout_.kind))
      outer_.products.push_back({.m = std::move(jacobian), .first_total = first_total + 1 + residuals.size()});
  }

  /// Nodes of the scalar graph.
  [[nodiscard]] const std::vector<node_id>& imports() const { return imports_; }

  /// The tape that gives all the results, unless it comes with matrices that the host must fill.
  std::pair<tape, std::unique_ptr<host_matrices>> finish() {
    std::unique_ptr<host_matrices> large;
    if (outer_.entries.size() > most_in_graph || !outer_.products.empty() || !curvature_.products.empty())
      large = std::make_unique<host_matrices>(std::move(outer_), std::move(curvature_), results_);
    else
      write_out_matrices();
    return {tape{g_, results_}, std::move(large)};
  }

private:
  /// A row's entry in some column, which is 0 if it is new.
  static node_id& entry(sparse_gradient& row, std::size_t column) {
    auto place = std::partition_point(row.begin(), row.end(), [=](const auto& e) { return e.first < column; });
    if (place == row.end() || place->first != column) place = row.emplace(place, column, zero_node);
    return place->second;
  }

  node_id total(std::size_t number) { return g_.leaf(op::input, number); }

  node_id import(node_id scalar) {
    if (scalars_[scalar].code == op::constant) return g_.constant(scalars_[scalar].number());
    while (scalar >= imported_.size()) imported_.push_back(no_node);
    if (imported_[scalar] == no_node) {
      imported_[scalar] = g_.leaf(op::input, totals_ + imports_.size());
      imports_.push_back(scalar);
    }
    return imported_[scalar];
  }

  sparse_gradient slopes_of(node_id scalar) {
    sparse_gradient slopes = derive_(scalar);
    for (auto& slope : slopes) slope.second = import(slope.second);
    return slopes;
  }

  node_id negated(node_id x) { return g_.multiply(g_.constant(-1), x); }
  void accumulate(node_id& sum, node_id a, node_id b) { sum = g_.add(sum, g_.multiply(a, b)); }

  void add_scalar(node_id scalar, node_id weight) {
    accumulate(results_.front(), weight, import(scalar));
    if (layout_.kind != pass_kind::value) add_gradient(scalar, weight);
  }

  void add_gradient(node_id scalar, node_id weight) {
    for (const auto& [p, slope] : derive_(scalar))
      accumulate(results_[result_layout::gradient + p], weight, import(slope));
  }

  void add_curvature(matrix_parts& matrix, node_id scalar, node_id weight) {
    for (const auto& [p, slope] : derive_(scalar))
      for (const auto& [q, second] : derive_(slope))
        if (q <= p) accumulate(entry(matrix.entries[p], q), weight, import(second));
  }

  [[nodiscard]] bool is_large(const congruence& product) const {
    if (product.s.empty() && product.m.size() > most_in_graph) return true;
    return layout_.parameters > most_in_graph && product.parameters().size() > most_in_graph;
  }

  void add_product(matrix_parts& matrix, congruence product) {
    if (is_large(product)) {
      matrix.products.push_back(std::move(product));
      return;
    }
    sparse_gradient half; // a row of S M
    const auto add_to_half = [&](std::size_t j, node_id s) {
      for (const auto& [q, slope] : product.m[j]) accumulate(entry(half, q), s, slope);
    };
    for (std::size_t i = 0; i < product.m.size(); ++i) {
      half.clear();
      if (product.s.empty())
        for (std::size_t j = 0; j < product.m.size(); ++j)
          add_to_half(j, total(product.first_total + triangle_index(i, j)));
      else
        for (const auto& [j, s] : product.s[i]) add_to_half(j, s);
      for (const auto& [p, slope] : product.m[i])
        for (const auto& [q, sum] : half)
          if (q <= p) accumulate(entry(matrix.entries[p], q), slope, sum);
    }
  }

  /// Makes every entry of the two triangles a result of the tape.
  void write_out_matrices() {
    results_.resize(layout_.size(), zero_node);
    const auto write_out = [&](const sparse_matrix& entries, std::size_t first) {
      for (std::size_t p = 0; p < entries.size(); ++p)
        for (const auto& [q, sum] : entries[p]) results_[first + triangle_index(p, q)] = sum;
    };
    write_out(outer_.entries, layout_.outer());
    write_out(curvature_.entries, layout_.hessian());
    for (std::size_t i = layout_.hessian(); i < layout_.size(); ++i)
      results_[i] = g_.add(results_[i], results_[i - layout_.hessian() + layout_.outer()]);
  }

  graph& scalars_;
  forward_derivatives& derive_;
  result_layout layout_;
  std::size_t totals_;
  graph g_;
  std::vector<node_id> results_; ///< the value and the gradient, until finish() adds the rest
  matrix_parts outer_;
  matrix_parts curvature_; ///< the Hessian less the outer product
  std::vector<node_id> imports_;
  std::vector<node_id> imported_; ///< for each node of the scalar graph, the input that stands for it
};

} // namespace fusefit::detail
