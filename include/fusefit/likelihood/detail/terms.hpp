// A likelihood as it was declared, and its terms once they are cut into coefficients and event formulas.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/model/detail/model_graph.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct likelihood_term {
  model_tree model;
  dataset data;
  backend runs_on;
};

struct likelihood_parts {
  std::vector<likelihood_term> terms{};
  std::vector<expression> constraints{};
  std::vector<expression> arguments{}; ///< of both, as they were written
};

struct compiled_term {
  std::shared_ptr<event_formula> formula;
  std::vector<node_id> coefficients{};
  std::vector<observable> observables{};  ///< of the formula's columns
  std::vector<requirement> event_needs{}; ///< behind the formula's checks
  std::size_t first_coefficient = 0;
  std::size_t group = 0; ///< terms with one backend share an engine

  /// Adds to `needs` what has to hold once a call.
  compiled_term(const likelihood_term& term, model_graph& scalars, std::vector<requirement>& needs) {
    std::vector<requirement> all = term.model->needs;
    const factored density = density_of(*term.model, all);
    if (term.model->extended) all.push_back(not_negative(term.model->total, "the total yield"));
    std::vector<node_id> roots{scalars(density.factor), scalars(density.exponent())};
    std::vector<recipe::check> checks;
    for (requirement& need : all) {
      if (!root_of(need.value).has_observable) {
        needs.push_back(std::move(need));
        continue;
      }
      roots.push_back(scalars(need.value));
      checks.push_back({.lo = need.allowed.lo, .hi = need.allowed.hi});
      event_needs.push_back(std::move(need));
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
