// Carries out a likelihood's calls. It owns the plans, the engines and their memory; callers take turns.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/likelihood/detail/plan.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class evaluator {
public:
  /// The terms that share a backend, with their events and their engine.
  struct group {
    workload samples;
    std::unique_ptr<engine> runner;
  };

  /// A plan with the memory for its calls.
  struct call {
    call_plan plan;
    std::vector<compensated> totals{plan.totals};
    std::vector<double> values = plan.finish.initial();
    std::vector<double> results = std::vector<double>(plan.layout.size());
  };

  evaluator(const likelihood_parts& parts, planned_point at, peers* others)
      : compiled_(parts, std::move(at), others), value_call_{compiled_.plan(pass_kind::value, {})} {
    use_data(parts);
    for (const auto& part : compiled_.dense_parts()) residuals_.reserve(part.constraint->size());
  }

  /// Takes the datasets of parts that have the same formulas, and keeps the plans.
  void use_data(const likelihood_parts& parts) {
    groups_.clear();
    kept_.resize(parts.terms.size());
    for (const backend& runs_on : compiled_.backends()) groups_.push_back({{}, runs_on.make_engine()});
    for (std::size_t t = 0; t < parts.terms.size(); ++t) {
      const compiled_term& term = compiled_.terms()[t];
      workload& samples = groups_[term.group].samples;
      const dataset& data = parts.terms[t]->data;
      samples.push_back(
          {data.size(), term.columns_of(data, kept_[t], parts.terms[t]->runs_on), events_in(samples)});
    }
    for (std::size_t i = 0; i < groups_.size(); ++i)
      groups_[i].runner->reserve(request_for(i, value_call_.plan, {}));
  }

  [[nodiscard]] const compiled_likelihood& compiled() const { return compiled_; }
  [[nodiscard]] const std::vector<group>& groups() const { return groups_; }

  call& call_for(pass_kind kind, const std::vector<std::size_t>& free) {
    if (kind == pass_kind::value) return value_call_;
    const auto serves = [&](const call& c) { return c.plan.layout.kind == kind && c.plan.free == free; };
    std::size_t i = 0;
    while (i + 1 < most_plans && calls_[i] && !serves(*calls_[i])) ++i;
    if (!calls_[i] || !serves(*calls_[i])) calls_[i] = std::make_unique<call>(call{compiled_.plan(kind, free)});
    for (; i > 0; --i) calls_[i].swap(calls_[i - 1]);
    return *calls_.front();
  }

  /// The coefficients of every term, then the values of the requirements. Valid until the next call.
  std::span<const double> prepare(std::span<const double> parameters) {
    return value_call_.plan.prepare.run(parameters);
  }

  [[nodiscard]] request request_for(std::size_t group_index, const call_plan& plan,
                                    std::span<const double> prepared) const {
    return request{{&groups_[group_index].samples, plan.passes[group_index].get(), prepared}};
  }

  /// The results as result_layout orders them, valid until the next call. An impossible point has the value
  /// +infinity and derivatives of NaN.
  std::span<double> evaluate(pass_kind kind, const std::vector<std::size_t>& free,
                             std::span<const double> parameters) {
    call& c = call_for(kind, free);
    if (!try_evaluate(c, parameters)) {
      std::fill(c.results.begin(), c.results.end(), not_a_number);
      c.results.front() = infinity;
    }
    return c.results;
  }

  /// Whether the last point was impossible only because the way to do some integral was picked for another.
  [[nodiscard]] bool wants_new_plan() const { return wants_new_plan_; }

private:
  static constexpr std::size_t most_plans = 12;

  bool try_evaluate(call& c, std::span<const double> parameters) {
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
    add_up(c, prepared);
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

  void add_up(call& c, std::span<const double> prepared) {
    std::fill(c.totals.begin(), c.totals.end(), compensated{});
    for (const bool starting : {true, false})
      for (std::size_t i = 0, first = 0; i < groups_.size(); first += c.plan.passes[i++]->totals) {
        const request work = request_for(i, c.plan, prepared);
        if (work.events() == 0) continue;
        if (starting)
          groups_[i].runner->start(work, {0, work.events()});
        else
          groups_[i].runner->add(work, {0, work.events()}, std::span{c.totals}.subspan(first, work.totals()));
      }
  }

  void add_dense_constraints(call& c, std::span<const double> prepared) {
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
  call value_call_;
  std::array<std::unique_ptr<call>, most_plans> calls_; ///< the most recently used first
  std::vector<column_store> kept_;                      ///< of each term
  std::vector<group> groups_;
  bool wants_new_plan_ = false;
  std::vector<double> residuals_;
};

} // namespace fusefit::detail
