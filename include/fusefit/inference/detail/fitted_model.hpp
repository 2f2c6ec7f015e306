// Evaluates formulas that are made of one model's parts, at one point.
#pragma once

#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline bool has_quadrature_in(const expression& formula, const observable& x) {
  return has_name(observables_of(nodes_of({formula}, op::survey)), x);
}

class fitted_model {
public:
  /// Throws if the point is impossible. It does the model's own numerical integrals now, and never again.
  fitted_model(const model_node& root, parameter_point point) : point_(std::move(point)) {
    std::vector<expression> integrals;
    for (const model_node* part : parts_of(root))
      for (const op code : {op::survey, op::integral})
        for (const expression& e :
             part->log_norm.root().has_survey ? nodes_of({part->log_norm}, code) : std::vector<expression>{})
          if (!e.root().has_observable && !has_free_dummy(e) && known_.enrol(&e.root()) == integrals.size())
            integrals.push_back(e);
    values_ = point_.evaluate(integrals);
    std::vector<requirement> needs = needs_of(root);
    for (requirement& need : needs)
      if (const std::optional<double> value = constant_value(settled(need.value));
          value && need.allowed.contains(*value))
        need.value = *value;
    point_.demand(needs);
  }

  [[nodiscard]] const parameter_point& point() const { return point_; }

  /// A formula's value for each row.
  [[nodiscard]] std::vector<double> on_rows(const expression& formula, const row_table& rows) const {
    return event_function{{settled(formula)}, point_, evaluation::careful}(rows, rows.size).front();
  }

  /// The same, but a quadrature that depends on `x` is done for each row, and not interpolated.
  [[nodiscard]] std::vector<double> along(const observable& x, const expression& formula,
                                          const row_table& rows) const {
    if (rows.size == 0 || !has_quadrature_in(formula, x)) return on_rows(formula, rows);
    // The observables become parameters.
    std::vector<parameter> parameters = point_.parameters;
    planned_point at = point_.plan_for({formula});
    std::vector<expression> stand_ins;
    for (const observable& y : rows.observables) {
      stand_ins.push_back(parameters.emplace_back(y.name(), 0));
      at.values.push_back(rows[y][rows.size / 2]);
    }
    model_graph g{parameters, at};
    const node_id root = g(substitute(settled(formula), rows.observables, stand_ins));
    scalar_program program{g.nodes(), {root}};
    // A region may touch an end of the range in one point, where its width is all rounding.
    const interval whole = span_of(x);
    const double margin = 1e-10 * whole.width();
    std::vector<double> results;
    for (std::size_t row = 0; row < rows.size; ++row) {
      for (std::size_t c = 0; c < rows.columns.size(); ++c)
        at.values[point_.values.size() + c] = rows.columns[c][row];
      double& place = at.values[point_.values.size() + index_of_name(rows.observables, x.name())];
      place = std::clamp(place, whole.lo + margin, whole.hi - margin);
      results.push_back(program.run(at.values).front());
    }
    return results;
  }

private:
  /// As an integral has that lies inside another.
  static bool has_free_dummy(const expression& e) {
    numbering regions;
    regions.enrol(static_cast<const void*>(nullptr));
    for (const expression& survey : nodes_of({e}, op::survey)) regions.enrol(survey.root().attached.over.get());
    for (const expression& dummy : nodes_of({e}, op::dummy))
      if (regions.find(dummy.root().attached.over.get()) == regions.size()) return true;
    return false;
  }

  /// With numbers in place of the integrals that are known.
  [[nodiscard]] expression settled(const expression& formula) const {
    return rewritten(formula, &term::has_survey, [&](const term& t) {
      const std::size_t place = known_.find(&t);
      return place < values_.size() ? std::optional<expression>{values_[place]} : std::nullopt;
    });
  }

  parameter_point point_;
  numbering known_; ///< surveys and integrals, which the model keeps alive
  std::vector<double> values_;
};

} // namespace fusefit::detail
