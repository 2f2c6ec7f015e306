#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/convolution_tables.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/marginal.hpp>
#include <fusefit/shapes/convolution.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Lowers a convolution to a shape.
class convolution_lowering {
public:
  convolution_lowering(const observable& x, const convolution_options& options)
      : x_(x), options_(options), shape_{.name = concat("convolution(", x.name(), ')'), .over = {x}} {
    if (!(options.accuracy >= 1e-12 && options.accuracy <= 1e-3))
      refuse("the accuracy must lie between 1e-12 and 0.001, but is ", options.accuracy);
    if (is_category(x)) refuse("a category cannot be convolved");
    shape_.tolerance = max(options.accuracy / 10, 1e-12);
  }

  model_tree operator()(const model_node& signal, const model_node& kernel) && {
    take_in(signal);
    take_in(kernel);
    const line_shape line = line_of(signal);
    const observable& offset = kernel.over.front();
    const convolution_problem what = ready(
        {line, offset.name() == x_.name() ? with_margin(line, kernel) : line_shape{density_of(kernel), offset}});
    shape_.form = shape_.given.empty() ? tabulated(what) : interpolated(what);
    return normalised(std::move(shape_));
  }

private:
  static constexpr double most_turns = 32;

  template <class... Parts>
    requires(sizeof...(Parts) > 0)
  [[noreturn]] void refuse(const Parts&... why) const {
    throw model_error(concat(shape_.name, ": ", why...));
  }

  [[nodiscard]] interval range() const { return {x_.min(), x_.max()}; }

  void take_in(const model_node& part) {
    if (part.over.size() != 1 || is_category(part.over.front()) || part.has_sample)
      refuse(part.name, " must be a density in one continuous observable, and not be normalised on a sample");
    for (const observable& condition : part.given) enrol_observable(shape_.given, condition);
    if (has_name(shape_.given, x_) || overlap(shape_.given, part.over))
      refuse("neither part can be conditional on an observable that is convolved");
    append(shape_.arguments, arguments_of(part));
    append(shape_.claims, claims_of(part));
    for (const requirement& need : needs_of(part))
      if (!overlap(observables_of({need.value}), part.over)) shape_.needs.push_back(need);
  }

  /// In an observable of its own, the signal is 0 outside the range.
  [[nodiscard]] line_shape line_of(const model_node& signal) const {
    const observable& u = signal.over.front();
    if (u.name() == x_.name()) return {density_of(signal), u};
    if (options_.cyclic) refuse("a cyclic signal must be a density in '", x_.name(), "' itself");
    return {masked(density_of(signal), lies_in(u).indicator()), u};
  }

  /// A cyclic signal is repeated as often as the offsets need.
  [[nodiscard]] convolution_problem ready(convolution_problem what) const {
    if (!options_.cyclic) return what;
    const double turns = std::ceil(magnitude(span_of(what.kernel.along)).hi / range().width());
    if (turns > most_turns) refuse("a cyclic kernel can reach at most ", most_turns, " times round the range");
    const observable& u = what.signal.along;
    expression shift = 0.0;
    for (std::size_t k = 0; k < static_cast<std::size_t>(turns); ++k) {
      const double beyond = static_cast<double>(k) * range().width();
      shift += (u < range().lo - beyond).indicator() - (u > range().hi + beyond).indicator();
    }
    what.signal.density = what.signal.at(u + range().width() * shift);
    return what;
  }

  /// For a kernel that is in x itself: the offsets are widened until more of them change nothing. Fits check that
  /// again at their minimum. It is normalised on the offsets or not at all, since the range of x may be all far
  /// tail.
  line_shape with_margin(const line_shape& signal, const model_node& kernel) {
    if (kernel.type != model_node::kind::shape)
      refuse("the terms of ", kernel.name, " are normalised on ", range_text(kernel.over.front()),
             ", and not on the offsets: declare the kernel in an observable of its own");
    const auto within = [&](double margin) {
      const observable offset{"the offset of " + shape_.name, -margin, margin};
      return line_shape{line_shape{kernel.form, kernel.over.front()}.at(offset), offset};
    };
    const std::vector<parameter> parameters = convolution_problem{signal, within(1)}.parameters();
    const double widest = (options_.cyclic ? most_turns / 4 : 4096) * range().width();
    for (double margin = range().width(); margin <= widest; margin *= 2) {
      claim check = margin_check(ready({signal, within(margin)}), ready({signal, within(4 * margin)}));
      if (!check(parameter_point{parameters, {}}).empty()) continue;
      shape_.claims.push_back(std::move(check));
      line_shape chosen = within(margin);
      if (kernel.log_integral) chosen.density.exponents.push_back(-kernel.log_integral(-margin, margin));
      return chosen;
    }
    refuse("no margin is wide enough, since a tail is too heavy or a formula is not finite beyond the range: "
           "declare the kernel in an observable of its own, whose range has the offsets that count");
  }

  /// Compares two margins at the ends and in the middle of the range.
  [[nodiscard]] claim margin_check(const convolution_problem& narrow, const convolution_problem& wide) const {
    std::vector<expression> ratios;
    for (const double x : {range().lo, range().middle(), range().hi}) {
      const auto at = [&](const convolution_problem& what) {
        const expression found = what.on(range()).at(x, {.axes = {}, .tolerance = shape_.tolerance}).logarithm();
        const std::vector<double> conditions = probe_point(shape_.given, ratios.size());
        return substitute(max(found, -1e300), shape_.given, {conditions.begin(), conditions.end()});
      };
      ratios.push_back(at(narrow) - at(wide));
    }
    return [ratios, accuracy = options_.accuracy, name = shape_.name](const parameter_point& point) {
      const std::vector<double> found = point.evaluate(ratios);
      if (std::ranges::all_of(found, [=](double ratio) { return std::abs(ratio) <= accuracy; }))
        return std::string{};
      return name + ": the kernel has grown beyond the margin that was chosen for its declared values";
    };
  }

  factored tabulated(const convolution_problem& what) {
    const auto over = std::make_shared<const region>(region{.axes = {{range()}, what.kernel.along.windows()},
                                                            .tolerance = options_.accuracy,
                                                            .subject = shape_.name,
                                                            .recipe = std::make_shared<convolution_recipe>(what)});
    expression parameters = 0.0;
    for (const parameter& p : what.parameters()) parameters += p;
    const auto at = [&](const expression& x) { return record(op::tabulated, {parameters, x}, {.over = over}); };
    shape_.needs.push_back(
        {at(range().middle()),
         {-infinity, largest},
         concat(shape_.name, ": it cannot be tabulated to a relative accuracy of ", options_.accuracy,
                "; it is negative or too rough, or a formula is not finite as far as the kernel reaches"),
         false});
    return {1.0, {at(x_)}};
  }

  /// With conditions it is an integral like any other, which has x as one more condition.
  factored interpolated(const convolution_problem& what) {
    const scaled_integral integral = what.on(range()).at(
        x_, {.axes = {}, .tolerance = max(options_.accuracy / 100, 1e-12), .subject = shape_.name});
    need_quadratures(shape_, integral.value);
    return {integral.value, {integral.scale}};
  }

  observable x_;
  convolution_options options_;
  model_node shape_;
};

} // namespace detail

FUSEFIT_INLINE pdf convolution(const shapes::axis& x, const pdf& signal, const pdf& kernel,
                               const convolution_options& options) {
  using namespace detail;
  return pdf{build_function(
      {.name = options.cyclic ? "cyclic_convolution" : "convolution", .over = {x}, .arguments = {options.accuracy}},
      {signal.built(), kernel.built()},
      convolution_lowering{x, options}(*signal.built().lowered, *kernel.built().lowered))};
}

} // namespace fusefit
