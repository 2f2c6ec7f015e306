// A likelihood as it was declared: terms, which are sums over the rows of tables, and constraints.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/data/dataset.hpp>
#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/data/detail/split.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/channel.hpp>
#include <fusefit/likelihood/detail/dense_constraint.hpp>
#include <fusefit/likelihood/detail/parameter_list.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/model/detail/density.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct event_counts {
  std::size_t kept = 0;
  std::size_t dropped = 0;
  bool weighted = false;
  double nll_unit = 1; ///< small weights shrink the NLL, and with it the rise that one error makes

  void add(const event_counts& more) {
    kept += more.kept;
    dropped += more.dropped;
    weighted = weighted || more.weighted;
    nll_unit = std::min(nll_unit, more.nll_unit);
  }
};

/// What a term has whose rows are bins or points.
struct binned_rows {
  std::shared_ptr<const binned_channel> source;
  row_kind kind = row_kind::bin;
  std::function<std::string(std::size_t row)> name_of; ///< for messages
  expression squares = 0.0;                            ///< of the weights in a bin
  // The first term of a channel answers for all of it.
  bool is_first = false;
  event_counts events{};
};

/// What a table adds to the NLL: `yields - Σ w summand` over its rows, whose weights are w.
///
/// The summand is `ln(factor) + exponent`, so that a density's factors can be multiplied up without a logarithm
/// for each row. Any other expression e is the summand `{1.0, {e}}`.
struct likelihood_term {
  std::string name; ///< for messages
  factored summand;
  dataset data;
  backend runs_on;
  std::optional<expression> yields{}; ///< the part that has no rows
  std::vector<requirement> needs{};   ///< those that have an observable must hold for each row
  std::vector<claim> claims{};

  // The model that it comes from, if any. It serves diagnosis and comparison.
  model_tree model{};
  std::shared_ptr<const declaration> declared{};

  /// The shapes of that model that have no integral in closed form.
  std::vector<const model_node*> numerical_shapes{};
  std::shared_ptr<const binned_rows> binned{};

  [[nodiscard]] bool is_numerical() const { return !numerical_shapes.empty(); }
  [[nodiscard]] bool takes_shortcuts() const { return runs_on.takes_shortcuts() && !binned; }
  [[nodiscard]] row_kind rows() const { return binned ? binned->kind : row_kind::event; }

  [[nodiscard]] event_counts events() const {
    if (binned) return binned->events;
    return {data.size(), data.dropped(), data.weighted(), data.table().typical_weight};
  }
};

/// A constraint as it was declared, with what stands for its means.
struct centred_constraint {
  constraint known;
  std::vector<expression> centres;
};

struct likelihood_parts {
  std::vector<std::shared_ptr<const likelihood_term>> terms{};
  std::vector<expression> constraints{}; ///< what each adds, but for the dense ones
  std::vector<std::shared_ptr<const dense_constraint>> dense_constraints{};
  std::vector<std::shared_ptr<const centred_constraint>> declared_constraints{}; ///< of both kinds
  std::vector<expression> penalties{}; ///< more to add, which is no measurement: a constraint's normalisation
  std::vector<std::string> notes{};    ///< for the result of any fit
  parameter_list parameters{};         ///< of all these, in the order in which they were written
  bool has_sample = false;             ///< some term is normalised on one

  void add(likelihood_term term) {
    has_sample |= term.model && term.model->has_sample;
    terms.push_back(std::make_shared<likelihood_term>(std::move(term)));
  }

  /// Copies the term first if another likelihood has it too.
  likelihood_term& own_term(std::size_t t) {
    if (terms[t].use_count() > 1) terms[t] = std::make_shared<likelihood_term>(*terms[t]);
    return const_cast<likelihood_term&>(*terms[t]);
  }

  /// The names of the parameters must have been checked.
  void add(const likelihood_parts& more) {
    append(terms, more.terms);
    append(constraints, more.constraints);
    append(dense_constraints, more.dense_constraints);
    append(declared_constraints, more.declared_constraints);
    append(penalties, more.penalties);
    append(notes, more.notes);
    parameters.append(more.parameters);
    has_sample |= more.has_sample;
  }

  /// The places of the parameters that are declared fixed, and are part of a numerical integral that has several
  /// observables, conditions, a sample or a convolution.
  [[nodiscard]] std::vector<std::size_t> fixed_in_hard_integrals() const {
    std::vector<expression> formulas;
    for (const auto& term : terms)
      for (const model_node* shape : term->numerical_shapes)
        if (shape->sample || shape->observables().size() > 1 ||
            !nodes_of(shape->form.exponents, op::tabulated).empty())
          formulas.push_back(shape->form.value());
    std::vector<std::size_t> places;
    for (const parameter& p : parameters_of(formulas))
      if (p.fixed()) places.push_back(parameters.place_of(p));
    return places;
  }

  /// Formulas that differ wherever the constraints do.
  [[nodiscard]] std::vector<expression> constraint_formulas() const {
    std::vector<expression> formulas = constraints;
    append(formulas, penalties);
    for (const auto& constraint : dense_constraints) {
      append(formulas, constraint->residuals());
      for (const double entry : constraint->root()) formulas.emplace_back(entry);
    }
    return formulas;
  }
};

/// The term of a model, whose summand is the logarithm of the density.
inline likelihood_term term_for_model(const built_model& built, const dataset& data, const backend& runs_on) {
  const model_tree& model = built.lowered;
  likelihood_term term{.name = model->name,
                       .summand = {},
                       .data = data,
                       .runs_on = runs_on,
                       .needs = needs_of(*model),
                       .claims = claims_of(*model),
                       .model = model,
                       .declared = built.declared};
  term.summand = density_of(*model, term.needs);
  for (const model_node* part : parts_of(*model))
    if (part->is_numerical()) term.numerical_shapes.push_back(part);
  if (model->extended) {
    term.yields = model->total;
    term.needs.push_back(not_negative(model->total, "the total yield"));
  }
  return term;
}

/// The events of each term of a model's likelihood.
inline std::vector<dataset> events_of_terms(const model_node& model, const dataset& data) {
  return model.splitter ? split_by(*model.splitter, data) : std::vector{data};
}

/// The likelihood of a model: one term, or one for each state of a simultaneous model.
inline likelihood_parts parts_for_model(const any_model& whole, const dataset& data, const backend& runs_on) {
  const model_node& model = *whole.tree();
  likelihood_parts parts{.parameters = parameter_list{arguments_of(model)}};
  check_ranges(model, data);
  if (!model.splitter) {
    parts.add(term_for_model({whole.declared(), whole.tree()}, data, runs_on));
    return parts;
  }
  for (const dataset& events : events_of_terms(model, data)) {
    const std::size_t state = parts.terms.size();
    likelihood_term term =
        term_for_model({whole.declared()->children[state], model.by_state[state]}, events, runs_on);
    term.name += concat(" in state '", model.children[state]->label, '\'');
    parts.add(std::move(term));
  }
  return parts;
}

} // namespace fusefit::detail
