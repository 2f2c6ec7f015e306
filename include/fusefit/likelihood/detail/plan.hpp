// A likelihood's formulas, and the plan of each kind of call: prepare, pass over the events, finish.
//
// *Prepare* computes what is the same for all events. The *pass* gives *totals*, which are sums over the events.
// *Finish* makes the NLL and its derivatives of those, by the chain rule.
#pragma once

#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/detail/util/hash_index.hpp>
#include <fusefit/likelihood/detail/chain_rule.hpp>
#include <fusefit/likelihood/detail/sample_passes.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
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
  std::size_t totals = 0;                            ///< of all the passes, then of the dense constraints
  /// From the totals and the imports to the results.
  tape finish{};
  std::unique_ptr<host_matrices> large{}; ///< the results that are too many for `finish`, if any

  /// Whether the two tapes and the passes are all there is to a call for matrices, so that a device can do it
  /// alone.
  [[nodiscard]] bool is_all_tapes() const { return prepare.plain_tape() != nullptr && !large; }
};

/// All that a likelihood's plans follow from. It has no names, values or events.
struct blueprint {
  graph scalars;
  std::vector<event_formula> formulas{};
  std::vector<node_id> roots{};
  std::vector<std::array<std::size_t, 2>> terms{}; ///< the formula and the group of each

  bool operator==(const blueprint&) const = default;
};

class compiled_likelihood {
public:
  /// A dense constraint, and where the values of its residuals are among the results of `prepare`.
  struct dense_part {
    std::shared_ptr<const dense_constraint> constraint;
    std::size_t first_residual = 0;
  };

  /// Among `others`, yields and constraints add nothing but on the first process. All work them out, since they may
  /// take a pass over a sample, which all must join.
  compiled_likelihood(const likelihood_parts& parts, planned_point at, peers* others)
      : scalars_(parts.parameters.all(), std::move(at)), samples_(parts, others),
        share_(others == nullptr || others->is_first() ? one_node : zero_node) {
    graph& g = scalars_.nodes();
    for (const auto& term : parts.terms) {
      add_term(*term);
      if (term->yields) yields_ = g.add(yields_, scalars_(*term->yields));
    }
    first_need_ = prepared_.size();
    const auto need_finite = [&](const expression& e) {
      needs_.push_back(finite(e, "a constraint is not finite"));
    };
    for (const auto* const formulas : {&parts.constraints, &parts.penalties})
      for (const expression& constraint : *formulas) {
        need_finite(constraint);
        constraints_ = g.add(constraints_, scalars_(constraint));
      }
    for (const auto& constraint : parts.dense_constraints) {
      if (share_ == one_node) dense_parts_.push_back({constraint, first_need_ + needs_.size()});
      for (const expression& residual : constraint->residuals()) need_finite(residual);
    }
    for (const requirement& need : needs_) prepared_.push_back(scalars_.checked(need.value));
  }

  [[nodiscard]] const std::vector<parameter>& parameters() const { return scalars_.parameters(); }
  [[nodiscard]] const graph& scalars() const { return scalars_.nodes(); }
  [[nodiscard]] const model_graph& model() const { return scalars_; }
  [[nodiscard]] const std::vector<compiled_term>& terms() const { return terms_; }
  [[nodiscard]] const std::vector<dense_part>& dense_parts() const { return dense_parts_; }
  [[nodiscard]] const std::vector<backend>& backends() const { return backends_; }
  [[nodiscard]] const std::vector<requirement>& needs() const { return needs_; }
  [[nodiscard]] std::size_t first_need() const { return first_need_; }

  /// The first requirement that the results of `prepare` break, or needs().size().
  [[nodiscard]] std::size_t broken_need(std::span<const double> prepared) const {
    std::size_t i = 0;
    while (i < needs_.size() && needs_[i].allowed.contains(prepared[first_need_ + i])) ++i;
    return i;
  }

  /// Before any plan is made. Nothing unless the plans are small, and hold nothing of a device, a dense constraint
  /// or a quadrature.
  [[nodiscard]] std::optional<blueprint> outline() const {
    constexpr std::size_t most_nodes = 4096;
    constexpr std::size_t most_parameters = 100;
    constexpr std::size_t longest_table = 16384;
    const graph& g = scalars();
    if (g.size() > most_nodes || parameters().size() > most_parameters || !dense_parts_.empty() ||
        !std::ranges::all_of(backends_, &backend::takes_shortcuts))
      return std::nullopt;
    for (node_id id = 0; id < g.size(); ++id)
      if (is_quadrature(g[id].code) || (is_lookup(g[id].code) && g.table(id).size() > longest_table))
        return std::nullopt;
    blueprint made{.scalars = g, .roots = prepared_};
    append(made.roots, {yields_, constraints_, share_});
    for (const shared_formula& known : formulas_) made.formulas.push_back(*known.formula);
    for (const compiled_term& term : terms_) made.terms.push_back({term.formula_number, term.group});
    return made;
  }

  call_plan plan(pass_kind kind, const std::vector<std::size_t>& free) {
    call_plan result{.layout = {kind, free.size()}, .free = free};
    forward_derivatives derive{scalars_.nodes(), free};
    for (const std::vector<std::size_t>& members : groups_) {
      result.passes.push_back(pass_for(members, kind, derive));
      result.totals += result.passes.back()->totals;
    }
    for (const dense_part& part : dense_parts_) result.totals += part.constraint->totals(kind);

    chain_rule rule{scalars_.nodes(), derive, result.layout, result.totals};
    std::size_t first_total = 0;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      const pass& work = *result.passes[group];
      for (std::size_t i = 0; i < work.samples.size(); ++i)
        rule.add_term(terms_[groups_[group][i]], *work.samples[i].loop, first_total + work.samples[i].first_total);
      first_total += work.totals;
    }
    rule.add_yields(yields_, share_);
    rule.add_constraints(constraints_, share_);
    for (const auto& [constraint, first_residual] : dense_parts_) {
      rule.add_dense_constraint({&prepared_[first_residual], constraint->size()}, first_total);
      first_total += constraint->totals(kind);
    }
    std::tie(result.finish, result.large) = rule.finish();

    std::vector<node_id> roots = prepared_;
    append(roots, rule.imports());
    result.first_import = prepared_.size();
    result.prepare = scalar_program{scalars_.nodes(), std::move(roots), samples_.jobs()};
    return result;
  }

private:
  /// A formula that one or more terms have, and its loops that some plan still uses.
  struct shared_formula {
    std::shared_ptr<event_formula> formula;
    std::vector<std::weak_ptr<const event_loop>> loops{};
  };

  void add_term(const likelihood_term& declared) {
    compiled_term& term = terms_.emplace_back(declared, scalars_, needs_);
    const std::size_t hash = term.formula->hash();
    term.formula_number =
        formula_index_.find(hash, [&](std::size_t i) { return *formulas_[i].formula == *term.formula; });
    if (term.formula_number == formulas_.size()) {
      formulas_.push_back({term.formula});
      formula_index_.push_back(hash);
    }
    term.formula = formulas_[term.formula_number].formula;
    term.first_coefficient = prepared_.size();
    append(prepared_, term.coefficients);
    term.group = enrol(backends_, declared.runs_on);
    if (term.group == groups_.size()) groups_.emplace_back();
    groups_[term.group].push_back(terms_.size() - 1);
  }

  std::shared_ptr<const pass> pass_for(const std::vector<std::size_t>& members, pass_kind kind,
                                       forward_derivatives& derive) {
    pass work;
    for (const std::size_t t : members) {
      const compiled_term& term = terms_[t];
      std::vector<bool> active;
      for (const node_id coefficient : term.coefficients) active.push_back(!derive(coefficient).empty());
      work.samples.push_back(
          {loop_for(formulas_[term.formula_number], kind, active), term.first_coefficient, work.totals});
      work.totals += work.samples.back().loop->totals();
    }
    return std::make_shared<const pass>(std::move(work));
  }

  static std::shared_ptr<const event_loop> loop_for(shared_formula& of, pass_kind kind,
                                                    const std::vector<bool>& active) {
    std::erase_if(of.loops, [](const auto& loop) { return loop.expired(); });
    for (const auto& known : of.loops)
      if (auto loop = known.lock(); loop->kind == kind && loop->active == active) return loop;
    auto loop = std::make_shared<const event_loop>(of.formula, kind, active);
    of.loops.push_back(loop);
    return loop;
  }

  model_graph scalars_;
  sample_passes samples_;
  node_id share_; ///< of the yields and constraints
  std::vector<compiled_term> terms_;
  std::vector<shared_formula> formulas_;
  hash_index formula_index_;
  std::vector<backend> backends_;
  std::vector<std::vector<std::size_t>> groups_; ///< the terms of each backend
  std::vector<dense_part> dense_parts_;
  std::vector<requirement> needs_;
  std::vector<node_id> prepared_; ///< the coefficients of every term, then the values of the requirements
  std::size_t first_need_ = 0;
  node_id yields_ = zero_node;
  node_id constraints_ = zero_node;
};

} // namespace fusefit::detail
