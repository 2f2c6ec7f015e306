// The logarithm of a convolution, ∫ signal(x - r) kernel(r) dr, as tables in x.
//
// Each node of a table is an adaptive quadrature. Unlike a Fourier transform, that follows kinks and the ends of
// ranges, and keeps its digits in far tails.
#pragma once

#include <fusefit/detail/integrate/table_builder.hpp>
#include <fusefit/model/detail/line_survey.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class convolution_tables final : public table_source {
public:
  convolution_tables(const convolution_problem& what, const region& over, const std::vector<parameter>& parameters,
                     const planned_point& at)
      : table_source(over.axes.front().front(), inputs_of(what, parameters, at)), accuracy_(over.tolerance),
        signal_(what.signal, {what.reach_for(range())}, parameters, at),
        kernel_(what.kernel, what.kernel.along.windows(), parameters, at),
        model_(with_x(parameters), {with_x(at.values), at.held}) {
    const scaled_integral integral =
        what.at(model_.parameters().back(), {.axes = {}, .tolerance = accuracy_ / 10, .guide = guide_});
    // Near the underflow of a double it would be all rounding. A scale that is not finite makes it NaN.
    logarithm_ = model_(select(abs(integral.value) < 1e-270, -infinity, integral.logarithm()) +
                        (integral.scale - integral.scale));
  }

private:
  /// What is computed at each node: a result for each of some tables.
  struct node_program {
    scalar_program program{};
    std::vector<lookup_table*> tables{};
    std::vector<std::vector<std::size_t>> variables{}; ///< of each derivative among those
  };

  void tabulate(std::span<const double> values, const wanted_tables& wanted) override {
    point_.assign(values.begin(), values.begin() + std::ssize(model_.parameters()) - 1);
    signal_.survey_at(point_);
    kernel_.survey_at(point_);
    point_.push_back(0);
    node_program& nodes = program_for(wanted);
    const auto at = [&](double x) {
      guide_for(point_.back() = x);
      return nodes.program.run(point_);
    };
    const table_builder built{{at, range(), accuracy_, most_pieces, floors_of(nodes), features()}};
    for (std::size_t k = 0; k < nodes.tables.size(); ++k) built.write(k, *nodes.tables[k]);
  }

  /// A product is gentle where both its factors are, so the panels of each serve every node.
  void guide_for(double x) {
    *guide_ = kernel_.guide();
    guide_->is_known &= signal_.guide().is_known;
    for (const double place : signal_.guide().breaks) guide_->breaks.push_back(x - place);
    for (const interval place : signal_.guide().rough) guide_->rough.push_back({x - place.hi, x - place.lo});
  }

  static std::vector<std::size_t> inputs_of(const convolution_problem& what, const std::vector<parameter>& all,
                                            const planned_point& at) {
    std::vector<std::size_t> places;
    for (const parameter& p : what.parameters())
      if (const std::size_t place = place_of(all, p); !at.held[place]) places.push_back(place);
    std::ranges::sort(places);
    return places;
  }

  [[nodiscard]] std::vector<parameter> with_x(std::vector<parameter> parameters) const {
    parameters.emplace_back("x", range().middle());
    return parameters;
  }
  [[nodiscard]] std::vector<double> with_x(std::vector<double> values) const {
    values.push_back(range().middle());
    return values;
  }

  node_program& program_for(const wanted_tables& wanted) {
    const auto [known, is_new] = programs_.try_emplace(wanted);
    node_program& made = known->second;
    if (!is_new) return made;
    forward_derivatives derive{model_.nodes(), wanted.inputs};
    const auto slope_of = [&](node_id id, std::size_t variable) {
      const sparse_gradient& slopes = derive(id);
      const auto found = std::ranges::find(slopes, variable, &sparse_gradient::value_type::first);
      return found != slopes.end() ? found->second : zero_node;
    };
    const auto place = [&](std::size_t variable) { return index_of(inputs(), wanted.inputs[variable]); };
    std::vector roots{logarithm_};
    made.tables.push_back(values().get());
    for (std::size_t i = 0; i < wanted.inputs.size(); ++i) {
      const node_id slope = roots.emplace_back(slope_of(logarithm_, i));
      made.tables.push_back(slopes(place(i)).get());
      made.variables.push_back({wanted.inputs[i]});
      for (std::size_t j = 0; j <= i && wanted.order > 1; ++j) {
        roots.push_back(slope_of(slope, j));
        made.tables.push_back(curvatures(place(i), place(j)).get());
        made.variables.push_back({wanted.inputs[i], wanted.inputs[j]});
      }
    }
    made.program = scalar_program{model_.nodes(), std::move(roots)};
    return made;
  }

  /// A derivative is negligible if the value stays within the accuracy as its parameters change by their own size.
  [[nodiscard]] std::vector<double> floors_of(const node_program& nodes) const {
    std::vector<double> floors;
    for (const std::vector<std::size_t>& variables : nodes.variables) {
      double& floor = floors.emplace_back(accuracy_);
      for (const std::size_t p : variables) floor /= max(std::abs(point_[p]), min(1.0, range().width()));
    }
    return floors;
  }

  /// A narrow feature of the result needs one of the signal and one of the kernel.
  [[nodiscard]] std::vector<interval> features() const {
    std::vector<interval> found;
    for (const interval place : signal_.panels())
      for (const interval offset : kernel_.panels()) {
        const double middle = place.middle() + offset.middle();
        const double half = max(place.width(), offset.width()) / 2;
        if (range().contains(middle)) found.push_back({middle - half, middle + half});
      }
    std::ranges::sort(found, {}, &interval::middle);
    return found;
  }

  double accuracy_;
  line_survey signal_;
  line_survey kernel_;
  std::shared_ptr<panel_guide> guide_ = std::make_shared<panel_guide>();
  model_graph model_; ///< whose last parameter is x
  node_id logarithm_ = zero_node;
  std::map<wanted_tables, node_program> programs_;
  std::vector<double> point_; ///< the values of those parameters
};

class convolution_recipe final : public table_recipe {
public:
  explicit convolution_recipe(convolution_problem what) : what_(std::move(what)) {}

  [[nodiscard]] std::shared_ptr<table_source> tables(const region& over, const std::vector<parameter>& parameters,
                                                     const planned_point& at) const override {
    return std::make_shared<convolution_tables>(what_.on(over.axes.front().front()), over, parameters, at);
  }

private:
  convolution_problem what_;
};

} // namespace fusefit::detail
