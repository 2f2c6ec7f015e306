// Carries out a likelihood's calls. It owns the plans, the engines and their memory; callers take turns.
#pragma once

#include <fusefit/likelihood/detail/plan_store.hpp>
#include <fusefit/likelihood/detail/term_group.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class evaluator {
public:
  evaluator(const likelihood_parts& parts, planned_point at, peers* others)
      : compiled_(parts, std::move(at), others) {
    for (std::size_t p = 0; p < compiled_.parameters().size(); ++p)
      if (!compiled_.parameters()[p].fixed()) declared_free_.push_back(p);
    for (const backend& runs_on : compiled_.backends()) groups_.emplace_back(runs_on);
    add_terms(parts);
    for (std::size_t i = 0; i < groups_.size(); ++i)
      groups_[i].reserve(*plans_.of_value().plan.passes[i], declared_free_);
    for (const auto& part : compiled_.dense_parts()) residuals_.reserve(part.constraint->size());
  }

  /// Whether parts that have the same formulas would be compiled in the same way for their datasets.
  [[nodiscard]] bool suits(const likelihood_parts& parts) const {
    for (std::size_t t = 0; t < parts.terms.size(); ++t)
      if (const compiled_term& term = compiled_.terms()[t];
          term.wants_condensing(*parts.terms[t]) != term.is_condensed)
        return false;
    return true;
  }

  /// Takes the datasets of such parts, and keeps the plans.
  void use_data(const likelihood_parts& parts) {
    for (std::size_t i = 0; i < groups_.size(); ++i) groups_[i].clear(compiled_.backends()[i]);
    add_terms(parts);
    for (std::size_t i = 0; i < groups_.size(); ++i)
      if (!compiled_.backends()[i].cpu_threads())
        groups_[i].reserve(*plans_.of_value().plan.passes[i], declared_free_);
  }

  [[nodiscard]] const compiled_likelihood& compiled() const { return compiled_; }
  [[nodiscard]] const std::vector<term_group>& groups() const { return groups_; }

  planned_call& call_for(pass_kind kind, const std::vector<std::size_t>& free) { return plans_(kind, free); }

  /// The coefficients of every term, then the values of the requirements. Valid until the next call.
  std::span<const double> prepare(std::span<const double> parameters) {
    return plans_.of_value().plan.prepare.run(parameters);
  }

  /// The results as result_layout orders them, valid until the next call. An impossible point has the value
  /// +infinity and derivatives of NaN.
  std::span<double> evaluate(pass_kind kind, const std::vector<std::size_t>& free,
                             std::span<const double> parameters, coverage rows = coverage::all) {
    planned_call& c = call_for(kind, free);
    if (!try_evaluate(c, free, parameters, rows)) {
      std::fill(c.results.begin(), c.results.end(), not_a_number);
      c.results.front() = infinity;
    }
    return c.results;
  }

  /// Whether the last point was impossible only because the way to do some integral was picked for another.
  [[nodiscard]] bool wants_new_plan() const { return wants_new_plan_; }

private:
  void add_terms(const likelihood_parts& parts) {
    kept_.resize(parts.terms.size());
    for (std::size_t t = 0; t < parts.terms.size(); ++t) {
      const compiled_term& term = compiled_.terms()[t];
      groups_[term.group].add(term, *parts.terms[t], compiled_.scalars(), declared_free_, kept_[t]);
    }
  }

  bool try_evaluate(planned_call& c, const std::vector<std::size_t>& free, std::span<const double> parameters,
                    coverage rows) {
    wants_new_plan_ = false;
    for (const double x : parameters)
      if (!std::isfinite(x)) return false;
    const std::span<const double> prepared = c.plan.prepare.run(parameters);
    if (const std::size_t broken = compiled_.broken_need(prepared); broken < compiled_.needs().size()) {
      wants_new_plan_ = root_of(compiled_.needs()[broken].value).code == op::survey &&
                        prepared[compiled_.first_need() + broken] == needs_new_plan &&
                        !std::ranges::equal(parameters, compiled_.model().planned_for().values);
      return false;
    }
    add_up(c, {prepared, free, rows});
    add_dense_constraints(c, prepared);
    for (const auto [place, number] : c.plan.finish.inputs())
      c.values[place] = number < c.totals.size() ? c.totals[number].value()
                                                 : prepared[c.plan.first_import + number - c.totals.size()];
    c.plan.finish.run(c.values);
    if (c.plan.large)
      c.plan.large->read(c.plan.finish, c.values, c.totals, c.plan.layout, c.results);
    else
      c.plan.finish.read(c.values, c.results);
    return std::isfinite(c.results.front());
  }

  void add_up(planned_call& c, const pass_point& at) {
    std::fill(c.totals.begin(), c.totals.end(), compensated{});
    for (std::size_t i = 0; i < groups_.size(); ++i) groups_[i].start(*c.plan.passes[i], at);
    for (std::size_t i = 0, first = 0; i < groups_.size(); first += c.plan.passes[i++]->totals)
      groups_[i].finish(std::span{c.totals}.subspan(first, c.plan.passes[i]->totals));
  }

  void add_dense_constraints(planned_call& c, std::span<const double> prepared) {
    std::size_t first_total = 0;
    for (const auto& work : c.plan.passes) first_total += work->totals;
    for (const auto& [constraint, first_residual] : compiled_.dense_parts()) {
      const double* const values = &prepared[first_residual];
      residuals_.assign(values, values + constraint->size());
      constraint->add_totals(c.plan.layout.kind, residuals_, std::span{c.totals}.subspan(first_total));
      first_total += constraint->totals(c.plan.layout.kind);
    }
  }

  compiled_likelihood compiled_;
  plan_store plans_{compiled_};
  std::vector<std::size_t> declared_free_;
  std::vector<column_store> kept_; ///< of each term
  std::vector<term_group> groups_;
  bool wants_new_plan_ = false;
  std::vector<double> residuals_;
};

} // namespace fusefit::detail
