// Lowers one shape: gives it its normalisation, and the requirements that come with that.
#pragma once

#include <fusefit/model/detail/density.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

[[gnu::noinline]] inline model_tree share(model_node node) {
  return std::make_shared<const model_node>(std::move(node));
}

/// The logarithm of an integral, without the derivatives that are NaN where that is 0.
inline expression flat_where_empty(const expression& logarithm) {
  return select(equal(logarithm, -infinity), -infinity, logarithm);
}

/// The logarithm of a shape's closed-form integral over some windows.
inline expression log_integral_over(const model_node& shape, const windows& parts) {
  if (parts.size() == 1) return shape.log_integral(parts.front().lo, parts.front().hi);
  std::vector<exp_form<expression>> terms;
  for (const interval window : parts)
    terms.push_back({1.0, flat_where_empty(shape.log_integral(window.lo, window.hi))});
  return log_of_sum(terms);
}

/// The integral of any form over a shape's observables, in the way that the shape is normalised.
inline scaled_integral integral_like(const model_node& shape, const factored& form) {
  return quadrature(form, shape.over,
                    {.axes = {}, .tolerance = shape.tolerance, .subject = shape.name, .sample = shape.sample});
}

/// That the quadratures of a formula succeed.
inline void need_quadratures(model_node& shape, const expression& formula) {
  for (const expression& scale : nodes_of({formula}, op::survey)) {
    if (has_free_dummy(scale)) continue; // the integral around it fails if it does
    const std::vector<observable> conditions = observables_of({scale});
    shape.needs.push_back(finite(
        scale,
        root_of(scale).attached.over->sample
            ? concat(shape.name, ": its mean over the Monte Carlo sample is not finite, or is lost in rounding")
            : concat(shape.name, ": quadrature cannot reach a relative accuracy of ", shape.tolerance,
                     "; the shape is too rough, or is not finite everywhere in its range or region",
                     conditions.empty()
                         ? ""
                         : concat(", or its integral changes too sharply with ", quoted_names(conditions)))));
    for (const observable& x : conditions)
      shape.needs.push_back({x, span_of(x), concat(shape.name, ": '", x.name(), "' must lie in ", range_text(x))});
  }
}

/// Completes a shape with its normalisation.
inline model_tree normalised(model_node shape) {
  shape.needs_of_form = shape.needs.size();
  shape.has_sample = shape.sample != nullptr;
  if (is_category(shape.over.front())) shape.log_integral = {};
  shape.log_norm = shape.log_integral ? log_integral_over(shape, shape.over.front().windows())
                                      : integral_like(shape, shape.form).logarithm();
  need_quadratures(shape, shape.log_norm);
  if (!root_of(shape.log_norm).has_observable)
    shape.needs.push_back(
        finite(shape.log_norm, concat(shape.name, ": its ",
                                      shape.sample ? "mean over the Monte Carlo sample" : "integral over the range",
                                      " is not a positive number")));
  for (const requirement& need : shape.needs)
    if (const auto value = constant_value(need.value); value && !need.allowed.contains(*value))
      throw model_error(need.complaint(*value));
  return share(std::move(shape));
}

/// A shape that is to be normalised anew, less any numerical normalisation that it has. One in closed form that is
/// the same for all events stays in the form, since it costs little and keeps that near 1.
inline model_node unnormalised(model_node shape) {
  if (shape.has_costly_norm())
    shape.needs.resize(shape.needs_of_form);
  else
    shape.form = density_of(shape);
  shape.log_integral = {};
  shape.source = nullptr;
  shape.bins = nullptr;
  shape.drawn_as = nullptr;
  shape.log_norm = 0.0;
  return shape;
}

/// The share of a coherent sum that another intensity would have in its place.
inline expression share_of_intensity(const model_node& sum, const expression& intensity) {
  const scaled_integral part = integral_like(sum, sum.form_for(intensity));
  return part.value * exp(part.scale - sum.log_norm);
}

/// That part of the density.
inline model_tree with_intensity(model_node sum, const expression& intensity) {
  sum.total = share_of_intensity(sum, intensity);
  sum.form = sum.form_for(intensity);
  return share(std::move(sum));
}

/// A shape's node, with no formula yet. Of its own observables, the arguments may use only those `allowed`.
inline model_node shape_node(const declaration& declared, std::vector<expression> arguments,
                             const std::vector<observable>& allowed = {}) {
  model_node shape{.name = concat(declared.name, '(', names_in(declared.over), ')'),
                   .over = declared.over,
                   .given = observables_of(arguments),
                   .arguments = std::move(arguments)};
  for (const observable& x : allowed) enrol_observable(shape.given, x); // the ranges must agree
  std::erase_if(shape.given, [&](const observable& x) { return has_name(allowed, x); });
  if (overlap(shape.given, shape.over))
    throw model_error(shape.name + ": an argument depends on the shape's own observable");
  for (std::size_t i = 0; i < shape.over.size(); ++i)
    if (index_of_name(shape.over, shape.over[i].name()) != i)
      throw model_error(shape.name + ": an observable is listed twice");
  return shape;
}

/// Their messages will name the shape.
inline void add_needs(model_node& shape, const std::vector<requirement>& needs) {
  for (const requirement& need : needs) shape.needs.emplace_back(need).rule.insert(0, shape.name + ": ");
}

/// The node of a user's own formula, not yet normalised.
inline model_node own_shape_node(const declaration& declared, const own_formula& own) {
  // A formula may also have captured parameters and conditions.
  std::vector<expression> arguments = declared.arguments;
  for (const parameter& p : parameters_of({own.density})) arguments.push_back(p);
  std::vector<observable> all = declared.over;
  for (const observable& x : observables_of({own.density})) {
    if (!has_name(declared.over, x)) arguments.push_back(x);
    enrol_observable(all, x);
  }
  model_node shape = shape_node(declared, std::move(arguments));
  if (!(own.accuracy > 0 && own.accuracy < 1))
    throw model_error(concat(shape.name, ": the accuracy must lie between 0 and 1, but is ", own.accuracy));
  shape.may_be_negative = declared.amplitudes.empty();
  shape.form = factored_form(own.density);
  shape.amplitudes = declared.amplitudes;
  if (!shape.amplitudes.empty()) shape.form_for = factored_form;
  shape.tolerance = own.accuracy;
  return shape;
}

} // namespace fusefit::detail
