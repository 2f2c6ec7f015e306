// A likelihood's formulas, and the plan of each kind of call: prepare, pass over the events, finish.
#pragma once

#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/likelihood/detail/chain_rule.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct call_plan {
  result_layout layout;
  std::vector<std::size_t> free; ///< the parameters that derivatives are taken for

  /// From the parameters to the coefficients, the values of the requirements, and what `finish` imports.
  scalar_program prepare{};
  std::size_t first_import = 0;
  std::vector<std::shared_ptr<const pass>> passes{}; ///< one for each group of terms
  std::size_t totals = 0;                            ///< of all the passes
  /// From the totals and the imports to the results.
  tape finish{};
};

class compiled_likelihood {
public:
  /// With `events_only`, yields and constraints add nothing: another process counts them.
  compiled_likelihood(const likelihood_parts& parts, std::vector<parameter> parameters, bool events_only)
      : scalars_(std::move(parameters)) {
    graph& g = scalars_.nodes();
    for (const likelihood_term& declared : parts.terms) {
      compiled_term term{declared, scalars_, needs_};
      const auto twin =
          std::ranges::find_if(terms_, [&](const compiled_term& t) { return *t.formula == *term.formula; });
      if (twin != terms_.end()) term.formula = twin->formula;
      term.first_coefficient = prepared_.size();
      term.group = enrol(backends_, declared.runs_on);
      append(prepared_, term.coefficients);
      if (declared.model->extended && !events_only) yields_ = g.add(yields_, scalars_(declared.model->total));
      terms_.push_back(std::move(term));
    }
    for (const expression& constraint : parts.constraints) {
      needs_.push_back(finite(constraint, "a constraint is not finite"));
      if (!events_only) constraints_ = g.add(constraints_, scalars_(constraint));
    }
    first_need_ = prepared_.size();
    for (const requirement& need : needs_) prepared_.push_back(scalars_(need.value));
  }

  [[nodiscard]] const std::vector<parameter>& parameters() const { return scalars_.parameters(); }
  [[nodiscard]] const graph& scalars() const { return scalars_.nodes(); }
  [[nodiscard]] const std::vector<compiled_term>& terms() const { return terms_; }
  [[nodiscard]] const std::vector<backend>& backends() const { return backends_; }
  [[nodiscard]] const std::vector<requirement>& needs() const { return needs_; }
  [[nodiscard]] std::size_t first_need() const { return first_need_; }

  /// The first requirement that the results of `prepare` break, or needs().size().
  [[nodiscard]] std::size_t broken_need(std::span<const double> prepared) const {
    std::size_t i = 0;
    while (i < needs_.size() && needs_[i].allowed.contains(prepared[first_need_ + i])) ++i;
    return i;
  }

  call_plan plan(pass_kind kind, const std::vector<std::size_t>& free) {
    call_plan result{.layout = {kind, free.size()}, .free = free};
    forward_derivatives derive{scalars_.nodes(), free};
    std::vector<pass> passes(backends_.size());
    for (const compiled_term& term : terms_) {
      std::vector<bool> active;
      for (const node_id coefficient : term.coefficients) active.push_back(!derive(coefficient).empty());
      pass& group = passes[term.group];
      group.samples.push_back({loop_for(term.formula, kind, active), term.first_coefficient, group.totals});
      group.totals += group.samples.back().loop->totals();
      result.totals += group.samples.back().loop->totals();
    }

    chain_rule rule{scalars_.nodes(), derive, result.layout, result.totals};
    for (std::size_t group = 0, first_total = 0; group < passes.size(); first_total += passes[group++].totals) {
      auto part = passes[group].samples.begin();
      for (const compiled_term& term : terms_) {
        if (term.group != group) continue;
        rule.add_term(term, *part->loop, first_total + part->first_total);
        ++part;
      }
      result.passes.push_back(std::make_shared<const pass>(passes[group]));
    }
    rule.add_yields(yields_);
    rule.add_constraints(constraints_);
    result.finish = rule.finish();

    std::vector<node_id> roots = prepared_;
    append(roots, rule.imports());
    result.first_import = prepared_.size();
    result.prepare = scalar_program{scalars_.nodes(), std::move(roots)};
    return result;
  }

private:
  std::shared_ptr<const event_loop> loop_for(const std::shared_ptr<event_formula>& formula, pass_kind kind,
                                             const std::vector<bool>& active) {
    std::erase_if(loops_, [](const auto& loop) { return loop.expired(); });
    for (const auto& known : loops_)
      if (auto loop = known.lock(); loop->formula == formula && loop->kind == kind && loop->active == active)
        return loop;
    auto loop = std::make_shared<const event_loop>(formula, kind, active);
    loops_.push_back(loop);
    return loop;
  }

  model_graph scalars_;
  std::vector<compiled_term> terms_;
  std::vector<backend> backends_;
  std::vector<requirement> needs_;
  std::vector<node_id> prepared_; ///< the coefficients of every term, then the values of the requirements
  std::size_t first_need_ = 0;
  node_id yields_ = zero_node;
  node_id constraints_ = zero_node;
  std::vector<std::weak_ptr<const event_loop>> loops_;
};

} // namespace fusefit::detail
