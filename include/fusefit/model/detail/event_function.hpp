// Evaluates expressions outside a likelihood: once, or for many events with the vector machine.
#pragma once

#include <fusefit/detail/integrate/negative_search.hpp>
#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/model/detail/model_graph.hpp>
#include <fusefit/model/detail/requirement.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// Values for a list of parameters.
struct parameter_point {
  std::vector<parameter> parameters;
  std::vector<double> values;

  parameter_point(std::vector<parameter> all, const std::vector<setting>& settings)
      : parameters(std::move(all)), values(values_of(parameters, settings)) {}

  [[nodiscard]] parameter_point with(const setting& changed) const {
    parameter_point moved = *this;
    moved.values[place_of(parameters, changed.target)] = changed.value;
    return moved;
  }

  /// For a graph of formulas that are wanted at this point alone. With the parameters as constants, there is less
  /// to integrate.
  [[nodiscard]] planned_point plan_for(const std::vector<expression>& formulas) const {
    bool has_survey = false;
    for (const expression& formula : formulas) has_survey = has_survey || formula.root().has_survey;
    return {values, std::vector(values.size(), has_survey)};
  }

  /// The values of expressions that have no observable.
  [[nodiscard]] std::vector<double> evaluate(const std::vector<expression>& formulas) const {
    allow_interruption();
    model_graph g{parameters, plan_for(formulas)};
    const std::vector<node_id> roots = g(formulas);
    scalar_program once{g.nodes(), roots};
    const std::span<const double> results = once.run(values);
    return {results.begin(), results.end()};
  }

  /// Throws unless the requirements that involve no event hold.
  void demand(std::vector<requirement> needs) const {
    std::erase_if(needs, [](const requirement& need) { return root_of(need.value).has_observable; });
    std::vector<expression> formulas;
    formulas.reserve(needs.size());
    for (const requirement& need : needs) formulas.push_back(need.value);
    const std::vector<double> found = evaluate(formulas);
    for (std::size_t i = 0; i < needs.size(); ++i)
      if (!needs[i].allowed.contains(found[i])) throw model_error(needs[i].complaint(found[i]));
  }
};

/// With the first so many of the values, whatever the parameters' limits.
inline parameter_point point_of(const std::vector<parameter>& parameters, std::span<const double> values) {
  parameter_point point{parameters, {}};
  std::copy_n(values.begin(), parameters.size(), point.values.begin());
  return point;
}

/// Values for some observables, row by row.
struct row_table {
  std::vector<observable> observables{};
  std::vector<std::vector<double>> columns{};
  std::size_t size = 0;

  std::span<const double> operator[](const observable& x) const {
    return columns[index_of_name(observables, x.name())];
  }
};

/// Expressions of observables, at fixed parameter values. Immutable; each thread brings its own machine.
class event_function {
public:
  event_function(const std::vector<expression>& formulas, const parameter_point& point, evaluation mode) {
    model_graph g{point.parameters, point.plan_for(formulas)};
    const std::vector<node_id> roots = g(formulas);
    const loop_body body{g.nodes(), roots};
    observables_ = g.observables_of(body);
    scalar_program prepare{g.nodes(), body.coefficients};
    const std::span<const double> found = prepare.run(point.values);
    coefficients_.assign(found.begin(), found.end());
    formulas_ = storing(body, mode);
    program_ = assemble(formulas_);
  }

  /// What the columns are to hold, in order.
  [[nodiscard]] const std::vector<observable>& observables() const { return observables_; }

  void operator()(machine& runner, column_pointers columns, std::size_t count,
                  std::span<double* const> outputs) const {
    runner.load(program_, coefficients_);
    runner.map(columns, count, outputs);
  }

  /// An array for each formula. `source[x]` gives the values of observable x.
  template <class Source>
    requires requires(const Source& source, const observable& x) { source[x].data(); }
  [[nodiscard]] std::vector<std::vector<double>> operator()(const Source& source, std::size_t count) const {
    std::vector<const double*> columns;
    columns.reserve(observables_.size());
    for (const observable& x : observables_) columns.push_back(source[x].data());
    std::vector<std::vector<double>> results(formulas_.stores.size(), std::vector<double>(count));
    std::vector<double*> outputs;
    outputs.reserve(results.size());
    for (std::vector<double>& result : results) outputs.push_back(result.data());
    machine runner;
    (*this)(runner, columns, count, outputs);
    return results;
  }

  [[nodiscard]] enclosure bounds() const {
    enclosure result{tape{formulas_.nodes, formulas_.stores}};
    result.set_inputs(coefficients_);
    return result;
  }

  [[nodiscard]] negative_search signs() const {
    negative_search result{formulas_.nodes, formulas_.stores};
    result.set_inputs(coefficients_);
    return result;
  }

private:
  std::vector<observable> observables_;
  std::vector<double> coefficients_;
  recipe formulas_;
  program program_;
};

} // namespace fusefit::detail
