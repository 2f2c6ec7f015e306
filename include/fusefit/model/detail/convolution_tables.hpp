// The logarithm of a convolution, ∫ signal(x - r) kernel(r) dr, as tables in x.
//
// A node of a table comes from a lattice where the signal is smooth enough for one, and else from an adaptive
// quadrature of its own. Unlike a Fourier transform, both follow kinks and the ends of ranges, and keep their
// digits in far tails.
#pragma once

#include <fusefit/detail/integrate/table_builder.hpp>
#include <fusefit/model/detail/lattice_pair.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The slow and sure way to a node.
class convolution_quadrature {
public:
  convolution_quadrature(const convolution_problem& what, interval range, double tolerance,
                         std::vector<parameter> parameters, planned_point at)
      : model_(with(std::move(parameters), parameter{"x", range.middle()}),
               {with(std::move(at.values), range.middle()), std::move(at.held)}) {
    const integral_value found = integral_of(what, tolerance);
    const scaled_integral integral{placeholder(op::input, 0), placeholder(op::input, 1)};
    // Near the underflow of a double it would be all rounding. A scale that is not finite makes it NaN.
    const expression zero_or_nan = integral.scale - integral.scale; // NOLINT(misc-redundant-expression)
    logarithm_ =
        enter(model_.nodes(), select(abs(integral.value) < 1e-270, -infinity, integral.logarithm()) + zero_or_nan,
              found.factor, found.exponent);
  }

  /// The logarithm at x and its derivatives. They stay valid until the next call.
  std::span<const double> at(double x, std::span<const double> values, const wanted_tables& wanted) {
    const auto [known, is_new] = programs_.try_emplace(wanted);
    if (is_new)
      known->second = scalar_program{model_.nodes(), derivative_list{wanted}.nodes_for(model_.nodes(), logarithm_)};
    point_.assign(values.begin(), values.end());
    point_.push_back(x);
    return known->second.run(point_);
  }

private:
  template <std::movable T>
  static std::vector<T> with(std::vector<T> list, T last) {
    list.push_back(std::move(last));
    return list;
  }

  /// The signal is entered in its own observable and then shifted, so that its integrals do not depend on x.
  integral_value integral_of(const convolution_problem& what, double tolerance) {
    graph& g = model_.nodes();
    const node_id offset = model_(what.kernel.along); // column 0
    const node_id place = g.subtract(model_(model_.parameters().back()), offset);
    copier shifted = with_columns(g, [&](std::size_t) { return place; });
    const node_id factor = shifted(model_(what.signal.density.factor));
    const node_id exponent = shifted(model_(what.signal.density.exponent()));
    const std::vector kernel = model_(std::vector{what.kernel.density.factor, what.kernel.density.exponent()});
    return axis_group{{.axes = {what.kernel.along.windows()}}, {0}, tolerance}.integral(
        g, g.multiply(factor, kernel[0]), g.add(exponent, kernel[1]));
  }

  model_graph model_; ///< whose last parameter is x
  node_id logarithm_ = zero_node;
  std::map<wanted_tables, scalar_program> programs_;
  std::vector<double> point_;
};

class convolution_tables final : public table_source {
public:
  convolution_tables(const convolution_problem& what, const region& over, const std::vector<parameter>& parameters,
                     const planned_point& at)
      : table_source(over.axes.front().front(), inputs_of(what, parameters, at)), what_(what),
        parameters_(parameters), at_(at), accuracy_(over.tolerance) {
    plan();
  }

private:
  static std::vector<std::size_t> inputs_of(const convolution_problem& what, const std::vector<parameter>& all,
                                            const planned_point& at) {
    std::vector<std::size_t> places;
    for (const parameter& p : what.parameters())
      if (const std::size_t place = place_of(all, p); !at.held[place]) places.push_back(place);
    std::ranges::sort(places);
    return places;
  }

  void plan() {
    signal_ = std::make_unique<line_survey>(what_.signal, min(accuracy_, 1e-9), parameters_, at_);
    kernel_ = std::make_unique<line_survey>(what_.kernel, accuracy_ / 10, parameters_, at_);
    quadrature_ = std::make_unique<convolution_quadrature>(what_, range(), accuracy_ / 10, parameters_, at_);
  }

  void tabulate(std::span<const double> all, const wanted_tables& wanted) override {
    const std::span<const double> values = all.first(parameters_.size());
    if ((signal_->needs_plan_for(values) || kernel_->needs_plan_for(values)) &&
        !std::ranges::equal(values, at_.values)) {
      at_.values.assign(values.begin(), values.end());
      plan();
    }
    signal_->start(values, wanted);
    kernel_->start(values, wanted);
    const derivative_list list{wanted};
    const std::vector<double> floors = floors_of(list, values, wanted);
    lattice_pair lattices{*signal_, *kernel_, list, range(), accuracy_, floors};
    std::vector<double> results(list.entries().size());
    const auto at = [&](double x) {
      const lattice_pair::outcome found = lattices.at(x, results);
      const std::size_t known = found == lattice_pair::outcome::value ? 1 : 0;
      if (found != lattice_pair::outcome::all && known < results.size())
        std::ranges::copy(quadrature_->at(x, values, wanted).subspan(known),
                          results.begin() + static_cast<std::ptrdiff_t>(known));
      return std::span<const double>{results};
    };
    const table_builder built{{at, range(), accuracy_, most_pieces, floors, features()}};
    for (std::size_t k = 0; k < results.size(); ++k) built.write(k, table_of(list.entries()[k], wanted));
  }

  [[nodiscard]] lookup_table& table_of(const derivative_list::variables& entry, const wanted_tables& wanted) const {
    const auto place = [&](std::size_t variable) { return index_of(inputs(), wanted.inputs[variable]); };
    if (entry.empty()) return *values();
    return entry.size() == 1 ? *slopes(place(entry[0])) : *curvatures(place(entry[0]), place(entry[1]));
  }

  /// A derivative is negligible if the value stays within the accuracy as its parameters change by their own size.
  /// Those in the width of a narrow peak are also the small differences of large parts, and keep their rounding.
  std::vector<double> floors_of(const derivative_list& list, std::span<const double> values,
                                const wanted_tables& wanted) {
    constexpr double rounding = 1e-12;
    if (wanted.inputs.empty()) return {};
    const std::vector<double> of_signal = signal_->relative_sizes();
    const std::vector<double> of_kernel = kernel_->relative_sizes();
    std::vector<double> floors;
    for (std::size_t k = 1; k < list.entries().size(); ++k) {
      double& floor = floors.emplace_back(accuracy_);
      for (const std::size_t v : list.entries()[k])
        floor /= max(std::abs(values[wanted.inputs[v]]), min(1.0, range().width()));
      floor += rounding * (of_signal[k] + of_kernel[k]);
    }
    return floors;
  }

  /// A narrow feature of the result needs one of the signal and one of the kernel.
  [[nodiscard]] std::vector<interval> features() const {
    std::vector<interval> found;
    for (const panel& place : signal_->panels())
      for (const panel& offset : kernel_->panels()) {
        const double middle = place.side.middle() + offset.side.middle();
        const double half = max(place.side.width(), offset.side.width()) / 2;
        if (range().contains(middle)) found.push_back({middle - half, middle + half});
      }
    std::ranges::sort(found, {}, &interval::middle);
    return found;
  }

  convolution_problem what_;
  std::vector<parameter> parameters_;
  planned_point at_;
  double accuracy_;
  std::unique_ptr<line_survey> signal_;
  std::unique_ptr<line_survey> kernel_;
  std::unique_ptr<convolution_quadrature> quadrature_;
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
