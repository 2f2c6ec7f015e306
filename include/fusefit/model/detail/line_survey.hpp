// One of the two formulas of a convolution, by itself.
#pragma once

#include <fusefit/detail/integrate/derivative_list.hpp>
#include <fusefit/detail/integrate/lattice_convolution.hpp>
#include <fusefit/model/detail/convolution_problem.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class line_survey {
public:
  line_survey(const line_shape& shape, const windows& ranges, double tolerance,
              const std::vector<parameter>& parameters, const planned_point& at)
      : model_(parameters, at), parts_(model_(std::vector{shape.density.factor, shape.density.exponent()})),
        survey_(
            model_.nodes(),
            axis_group{{.axes = {ranges}}, {0}, tolerance}.integral(model_.nodes(), parts_[0], parts_[1]).exponent),
        survey_inputs_(model_.nodes(), survey_.coefficients()),
        has_moving_cuts_(any_moves(integrand_switches(model_.nodes(), parts_, op::column))) {}

  /// Sets the parameters' values, and which derivatives go with the formula.
  void start(std::span<const double> values, const wanted_tables& wanted) {
    survey_.run(survey_inputs_.run(values));
    panels_.clear();
    for (const leaf_panel& leaf : survey_.rule().leaves()) panels_.push_back(leaf.points);
    std::ranges::sort(panels_, {}, [](const panel& p) { return p.side.lo; });
    present_ = &loops_.try_emplace(wanted, model_.nodes(), parts_, wanted).first->second;
    machine_.load(present_->loop, present_->coefficients.run(values));
  }

  /// Those that quadrature would choose, in rising order. They show where the formula has narrow features. There
  /// are none if it has no integral.
  [[nodiscard]] const std::vector<panel>& panels() const { return panels_; }

  [[nodiscard]] bool has_moving_cuts() const { return has_moving_cuts_; }

  /// The formula and its derivatives.
  function_values operator()(std::span<const double> places) {
    function_values values(present_->is_used.size());
    std::vector<double*> outputs;
    for (std::size_t k = 0; k < values.size(); ++k)
      if (present_->is_used[k]) outputs.push_back((values[k] = std::vector<double>(places.size())).data());
    machine_.map(std::array{places.data()}, places.size(), outputs);
    return values;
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
  struct compiled_loop {
    scalar_program coefficients;
    program loop;
    std::vector<bool> is_used;

    compiled_loop(graph& g, const std::vector<node_id>& parts, const wanted_tables& wanted) {
      std::vector<node_id> roots =
          derivative_list{wanted}.nodes_for(g, g.multiply(parts[0], g.make(op::exp, parts[1])));
      for (const node_id root : roots) is_used.push_back(root != zero_node);
      std::erase(roots, zero_node);
      const loop_body body{g, roots};
      coefficients = scalar_program{g, body.coefficients};
      recipe stores;
      stores.stores = for_evaluation(body.nodes, stores.nodes, evaluation::fast)(body.roots);
      loop = assemble(std::move(stores));
    }
  };

  model_graph model_;
  std::vector<node_id> parts_; ///< the factor and the exponent
  survey survey_;
  scalar_program survey_inputs_;
  bool has_moving_cuts_;
  std::vector<panel> panels_;
  std::map<wanted_tables, compiled_loop> loops_;
  compiled_loop* present_ = nullptr;
  machine machine_;
};

} // namespace fusefit::detail
