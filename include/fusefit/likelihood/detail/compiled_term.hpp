#pragma once

#include <fusefit/detail/condense/condenser.hpp>
#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/likelihood/detail/kept_columns.hpp>
#include <fusefit/likelihood/detail/terms.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A term, cut into the formula that runs for each row and the coefficients that are computed once a call.
struct compiled_term {
  std::shared_ptr<event_formula> formula;     ///< as the engines run it, with the kept columns
  std::shared_ptr<const event_formula> whole; ///< the same in the observables alone
  std::optional<kept_columns> kept{};
  std::vector<std::size_t>
      sources{}; ///< for each of the formula's columns, its place among the observables or kept ones
  std::vector<node_id> coefficients{};
  std::vector<observable> observables{};  ///< of the columns of `whole`
  std::vector<requirement> event_needs{}; ///< behind the formula's checks
  bool is_condensed = false;
  std::size_t first_coefficient = 0;
  std::size_t formula_number = 0; ///< terms with equal formulas share one
  std::size_t group = 0;          ///< terms with one backend share an engine

  /// Adds to `needs` what has to hold once a call.
  compiled_term(const likelihood_term& term, model_graph& scalars, std::vector<requirement>& needs) {
    std::vector<node_id> roots{scalars(term.summand.factor), scalars(term.summand.exponent())};
    std::vector<recipe::check> checks;
    for (const requirement& need : term.needs) {
      if (!root_of(need.value).has_observable || !scalars.nodes()[scalars.checked(need.value)].varies()) {
        needs.push_back(need);
        continue;
      }
      roots.push_back(scalars(need.value));
      checks.push_back({.lo = need.allowed.lo, .hi = need.allowed.hi});
      event_needs.push_back(need);
    }
    if (term.rows() == row_kind::bin) roots.push_back(scalars(term.binned->squares));
    const loop_body body{scalars.nodes(), roots};
    whole = formula = std::make_shared<event_formula>(body, checks, term.data.weighted(), term.rows());
    coefficients = body.coefficients;
    observables = scalars.observables_of(body);
    sources = first_numbers(observables.size());
    is_condensed = wants_condensing(term);
    if (!term.is_numerical() || is_condensed) return;
    const std::vector<node_id> nodes = worth_keeping(scalars.nodes(), roots, term.data.size());
    if (nodes.empty()) return;
    kept.emplace(scalars.nodes(), nodes, body.columns);
    const loop_body rest{
        scalars.nodes(), roots, {}, nodes}; // with the same coefficients, since those nodes have none
    formula = std::make_shared<event_formula>(rest, std::move(checks), term.data.weighted());
    sources.clear();
    for (const std::size_t c : rest.columns)
      sources.push_back(c < loop_body::first_kept ? index_of(body.columns, c) : c);
  }

  [[nodiscard]] bool wants_condensing(const likelihood_term& term) const {
    const auto continuous = std::ranges::count_if(observables, [](const observable& x) { return !is_category(x); });
    if (observables.empty() || continuous > 1 || !term.takes_shortcuts() ||
        term.data.size() < condense::condenser::least_events)
      return false;
    return condense::condenser::suits(source_of(term.data), {*whole, {}});
  }

  /// For condensing. Where all the observables are categories, the last stands in for a continuous one.
  [[nodiscard]] condense::source_table source_of(const dataset& data) const {
    condense::source_table table{.weights = data.weighted() ? data.weights().data() : nullptr, .size = data.size()};
    while (table.axis + 1 < observables.size() && is_category(observables[table.axis])) ++table.axis;
    for (std::size_t c = 0; c < observables.size(); ++c) {
      const observable& x = data.observables()[data.table().place(observables[c])];
      if (c == table.axis) {
        table.values = data[x].data();
        table.range = span_of(x);
        continue;
      }
      std::vector<double>& states =
          table.layers.categories.emplace_back(condense::category_column{data[x].data(), {}}).states;
      for (const interval state : x.windows()) states.push_back(state.lo);
    }
    return table;
  }

  [[nodiscard]] std::vector<const double*> observables_in(const dataset& data) const {
    std::vector<const double*> columns;
    for (const observable& x : observables) columns.push_back(data[x].data());
    return columns;
  }

  /// The columns of `formula`. Those that are kept are computed into `store`.
  [[nodiscard]] std::vector<const double*> columns_of(const dataset& data, column_store& store,
                                                      const backend& runs_on) const {
    const std::vector<const double*> given = observables_in(data);
    if (kept) kept->fill(store, given, data.size(), runs_on);
    std::vector<const double*> columns;
    for (const std::size_t c : sources)
      columns.push_back(c < loop_body::first_kept ? given[c] : store[c - loop_body::first_kept]);
    if (data.weighted()) columns.push_back(data.weights().data());
    return columns;
  }
};

} // namespace fusefit::detail
