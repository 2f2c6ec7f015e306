#pragma once

#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/likelihood/detail/terms.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A term, cut into the formula that runs for each row and the coefficients that are computed once a call.
struct compiled_term {
  std::shared_ptr<event_formula> formula;
  std::vector<node_id> coefficients{};
  std::vector<observable> observables{};  ///< of the formula's columns
  std::vector<requirement> event_needs{}; ///< behind the formula's checks
  std::size_t first_coefficient = 0;
  std::size_t formula_number = 0; ///< terms with equal formulas share one
  std::size_t group = 0;          ///< terms with one backend share an engine

  /// Adds to `needs` what has to hold once a call.
  compiled_term(const likelihood_term& term, model_graph& scalars, std::vector<requirement>& needs) {
    std::vector<node_id> roots{scalars(term.summand.factor), scalars(term.summand.exponent())};
    std::vector<recipe::check> checks;
    for (const requirement& need : term.needs) {
      if (!root_of(need.value).has_observable) {
        needs.push_back(need);
        continue;
      }
      roots.push_back(scalars(need.value));
      checks.push_back({.lo = need.allowed.lo, .hi = need.allowed.hi});
      event_needs.push_back(need);
    }
    const loop_body body{scalars.nodes(), roots};
    formula = std::make_shared<event_formula>(body, std::move(checks), term.data.weighted());
    coefficients = body.coefficients;
    observables = scalars.observables_of(body);
  }

  [[nodiscard]] std::vector<const double*> columns_of(const dataset& data) const {
    std::vector<const double*> columns;
    for (const observable& x : observables) columns.push_back(data[x].data());
    if (data.weighted()) columns.push_back(data.weights().data());
    return columns;
  }
};

} // namespace fusefit::detail
