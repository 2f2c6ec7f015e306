// One of the two formulas of a convolution, by itself.
#pragma once

#include <fusefit/detail/integrate/boundary_loop.hpp>
#include <fusefit/model/detail/convolution_problem.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace fusefit::detail {

class line_survey {
public:
  line_survey(const line_shape& shape, double tolerance, const std::vector<parameter>& parameters,
              const planned_point& at)
      : model_(parameters, at), parts_(model_(std::vector{shape.density.factor, shape.density.exponent()})),
        survey_node_(axis_group{{.axes = {shape.along.windows()}}, {0}, tolerance}
                         .integral(model_.nodes(), parts_[0], parts_[1])
                         .exponent),
        survey_(model_.nodes(), survey_node_), survey_inputs_(model_.nodes(), coefficients_and_faults(shape)),
        has_moving_cuts_(any_moves(integrand_switches(model_.nodes(), parts_, op::column))),
        formula_(model_.nodes().multiply(parts_[0], model_.nodes().make(op::exp, parts_[1]))) {}

  /// Whether an integral in the formula is done in a way that does not suit these values.
  bool needs_plan_for(std::span<const double> values) {
    return std::ranges::count(survey_inputs_.run(values).subspan(survey_.coefficients().size()), needs_new_plan) !=
           0;
  }

  /// Sets the parameters' values, and which derivatives go with the formula.
  void start(std::span<const double> values, const wanted_tables& wanted) {
    survey_.run(survey_inputs_.run(values).first(survey_.coefficients().size()));
    panels_.clear();
    for (const leaf_panel& leaf : survey_.rule().leaves()) panels_.push_back(leaf.points);
    std::ranges::sort(panels_, {}, [](const panel& p) { return p.side.lo; });
    values_.assign(values.begin(), values.end());
    wanted_ = wanted;
    present_ = &loops_.try_emplace(wanted, model_.nodes(), formula_, wanted).first->second;
    present_->load(values);
  }

  /// Those that quadrature would choose, in rising order. They show where the formula has narrow features. There
  /// are none if it has no integral.
  [[nodiscard]] const std::vector<panel>& panels() const { return panels_; }

  [[nodiscard]] bool has_moving_cuts() const { return has_moving_cuts_; }

  /// The formula and its derivatives.
  function_values operator()(std::span<const double> places) {
    return (*present_)(std::array{places.data()}, places.size());
  }

  /// For a formula that has moving cuts. There are none if it has a root at one, where they would be infinite.
  std::optional<boundary_terms> boundaries() {
    boundary_loop& loop =
        boundary_loops_.try_emplace(wanted_, model_.nodes(), formula_, survey_node_, wanted_).first->second;
    return loop(survey_.rule(), values_);
  }

  /// The integral of the size of each of those, over that of the formula.
  std::vector<double> relative_sizes() {
    std::vector<double> places(panels_.size() * panel::order);
    std::vector<double> weights(places.size());
    for (std::size_t i = 0; i < panels_.size(); ++i)
      panels_[i].lay_out(&places[i * panel::order], &weights[i * panel::order]);
    std::vector<double> sizes;
    for (std::vector<double>& values : (*this)(places)) {
      for (double& value : values) value = std::abs(value);
      sizes.push_back(dot(values.data(), weights.data(), values.size()));
    }
    const double whole = sizes.front();
    for (double& size : sizes) size = std::isfinite(size / whole) ? size / whole : 0;
    return sizes;
  }

private:
  std::vector<node_id> coefficients_and_faults(const line_shape& shape) {
    std::vector<node_id> roots = survey_.coefficients();
    for (const expression& inner : nodes_of({shape.density.value()}, op::survey))
      roots.push_back(model_.checked(inner));
    return roots;
  }

  model_graph model_;
  std::vector<node_id> parts_; ///< the factor and the exponent
  node_id survey_node_;
  survey survey_;
  scalar_program survey_inputs_;
  bool has_moving_cuts_;
  node_id formula_;
  std::vector<panel> panels_;
  std::vector<double> values_;
  wanted_tables wanted_;
  std::map<wanted_tables, derivative_loop> loops_;
  std::map<wanted_tables, boundary_loop> boundary_loops_;
  derivative_loop* present_ = nullptr;
};

} // namespace fusefit::detail
