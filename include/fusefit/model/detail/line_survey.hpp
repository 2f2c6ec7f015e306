#pragma once

#include <fusefit/model/detail/convolution_problem.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <cmath>
#include <memory>
#include <span>
#include <vector>

namespace fusefit::detail {

/// The panels that quadrature would choose for a line shape, which show where it has narrow features.
class line_survey {
public:
  line_survey(const line_shape& shape, const windows& ranges, const std::vector<parameter>& parameters,
              const planned_point& at) {
    model_graph model{parameters, at};
    const std::vector<node_id> parts = model(std::vector{shape.density.factor, shape.density.exponent()});
    graph& g = model.nodes();
    const node_id id = axis_group{{.axes = {ranges}}, {0}, 1e-9}.integral(g, parts[0], parts[1]).exponent;
    survey_ = std::make_unique<survey>(g, id);
    coefficients_ = scalar_program{g, survey_->coefficients()};
  }

  void survey_at(std::span<const double> values) {
    guide_ = {.is_known = std::isfinite(survey_->run(coefficients_.run(values)))};
    panels_.clear();
    for (const leaf_panel& leaf : survey_->rule().leaves()) {
      const interval side = panels_.emplace_back(leaf.points.side);
      guide_.breaks.push_back(side.lo);
      if (!survey_->is_gentle(side)) guide_.rough.push_back(side);
    }
  }

  [[nodiscard]] const std::vector<interval>& panels() const { return panels_; }
  [[nodiscard]] const panel_guide& guide() const { return guide_; }

private:
  std::unique_ptr<survey> survey_;
  scalar_program coefficients_;
  std::vector<interval> panels_;
  panel_guide guide_;
};

} // namespace fusefit::detail
