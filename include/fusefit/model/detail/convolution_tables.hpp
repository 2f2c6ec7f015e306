// The logarithm of a convolution, ∫ signal(x - r) kernel(r) dr, as tables in x.
//
// Each node of a table is an adaptive quadrature. Unlike a Fourier transform, that follows kinks and the ends of
// ranges, and keeps its digits in far tails.
#pragma once

#include <fusefit/detail/integrate/table_builder.hpp>
#include <fusefit/model/detail/factored.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A formula in one observable, whose range says nothing about where it is used.
struct line_shape {
  factored density;
  observable along;

  [[nodiscard]] factored at(const expression& x) const {
    return {substitute(density.factor, {along}, {x}), {substitute(density.exponent(), {along}, {x})}};
  }

  /// The same, with the tables of any convolution in it covering this range.
  [[nodiscard]] line_shape reaching(interval range) const {
    std::map<const region*, std::shared_ptr<const region>> wider;
    const auto widen = [&](const term& t) -> std::optional<expression> {
      if (t.code != op::tabulated || !t.operands[1].root().has_observable) return std::nullopt;
      region over = *t.attached.over;
      over.axes.front().front() =
          hull({range.lo, range.hi, over.axes.front().front().lo, over.axes.front().front().hi});
      const auto known =
          wider.try_emplace(t.attached.over.get(), std::make_shared<const region>(std::move(over))).first;
      return record(op::tabulated, {t.operands[0], t.operands[1]}, {.over = known->second});
    };
    return {{rewritten(density.factor, &term::has_survey, widen),
             {rewritten(density.exponent(), &term::has_survey, widen)}},
            along};
  }
};

struct convolution_problem {
  line_shape signal;
  line_shape kernel; ///< whose observable's windows are the offsets

  /// Where the signal is needed, for a result on this range.
  [[nodiscard]] interval reach_for(interval range) const {
    return {range.lo - span_of(kernel.along).hi, range.hi - span_of(kernel.along).lo};
  }

  /// The same, ready for any x in a range.
  [[nodiscard]] convolution_problem on(interval range) const {
    return {signal.reaching(reach_for(range)), kernel.reaching(span_of(kernel.along))};
  }

  [[nodiscard]] scaled_integral at(const expression& x, region how) const {
    factored product = signal.at(x - kernel.along);
    product.factor *= kernel.density.factor;
    append(product.exponents, kernel.density.exponents);
    return quadrature(std::move(product), {kernel.along}, std::move(how));
  }

  [[nodiscard]] std::vector<parameter> parameters() const {
    return parameters_of({signal.density.value(), kernel.density.value()});
  }
};

/// The panels that quadrature would choose for a line shape, which show where it has narrow features.
class feature_search {
public:
  feature_search(const line_shape& shape, const windows& ranges, const std::vector<parameter>& parameters,
                 const planned_point& at) {
    model_graph model{parameters, at};
    const std::vector<node_id> parts = model(std::vector{shape.density.factor, shape.density.exponent()});
    graph& g = model.nodes();
    const node_id id = axis_group{{.axes = {ranges}}, {0}, 1e-9}.integral(g, parts[0], parts[1]).exponent;
    survey_ = std::make_unique<survey>(g, id);
    coefficients_ = scalar_program{g, survey_->coefficients()};
  }

  std::vector<interval> operator()(std::span<const double> values) {
    survey_->run(coefficients_.run(values));
    std::vector<interval> panels;
    for (const leaf_panel& leaf : survey_->rule().leaves()) panels.push_back(leaf.points.side);
    return panels;
  }

private:
  std::unique_ptr<survey> survey_;
  scalar_program coefficients_;
};

class convolution_tables final : public table_source {
public:
  convolution_tables(const convolution_problem& what, const region& over, const std::vector<parameter>& parameters,
                     const planned_point& at)
      : table_source(over.axes.front().front(), inputs_of(what, parameters, at)), accuracy_(over.tolerance),
        signal_features_(what.signal, {what.reach_for(range())}, parameters, at),
        kernel_features_(what.kernel, what.kernel.along.windows(), parameters, at),
        model_(with_x(parameters), {with_x(at.values), at.held}) {
    const scaled_integral integral = what.at(model_.parameters().back(), {.axes = {}, .tolerance = accuracy_ / 10});
    // Near the underflow of a double it would be all rounding. A scale that is not finite makes it NaN.
    logarithm_ = model_(select(abs(integral.value) < 1e-270, -infinity, integral.logarithm()) +
                        (integral.scale - integral.scale));
  }

  double fill(std::span<const double> values, const wanted_tables& wanted) override {
    const bool is_same =
        !point_.empty() && std::ranges::all_of(inputs(), [&](std::size_t p) { return values[p] == point_[p]; });
    if (is_same && wanted.order <= filled_.order && std::ranges::includes(filled_.inputs, wanted.inputs))
      return stamp_;
    point_.assign(values.begin(), values.begin() + std::ssize(model_.parameters()) - 1);
    point_.push_back(0);
    node_program& nodes = program_for(filled_ = wanted);
    const auto at = [&](double x) {
      point_.back() = x;
      return nodes.program.run(point_);
    };
    const table_builder built{{at, range(), accuracy_, most_pieces, floors_of(nodes), features()}};
    for (std::size_t k = 0; k < nodes.tables.size(); ++k) built.write(k, *nodes.tables[k]);
    return is_same ? stamp_ : ++stamp_;
  }

private:
  /// What is computed at each node: a result for each of some tables.
  struct node_program {
    scalar_program program{};
    std::vector<lookup_table*> tables{};
    std::vector<std::vector<std::size_t>> variables{}; ///< of each derivative among those
  };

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
  std::vector<interval> features() {
    std::vector<interval> found;
    const std::vector<interval> offsets = kernel_features_(point_);
    for (const interval place : signal_features_(point_))
      for (const interval offset : offsets) {
        const double middle = place.middle() + offset.middle();
        const double half = max(place.width(), offset.width()) / 2;
        if (range().contains(middle)) found.push_back({middle - half, middle + half});
      }
    std::ranges::sort(found, {}, &interval::middle);
    return found;
  }

  double accuracy_;
  feature_search signal_features_;
  feature_search kernel_features_;
  model_graph model_; ///< whose last parameter is x
  node_id logarithm_ = zero_node;
  std::map<wanted_tables, node_program> programs_;
  std::vector<double> point_; ///< that the tables were filled for
  wanted_tables filled_;
  double stamp_ = 0;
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
