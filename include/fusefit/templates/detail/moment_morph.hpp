// Moment morphing: Σ w (σᵢ / σ) fᵢ(μᵢ + (x - μ) σᵢ / σ), where μ = Σ w μᵢ and σ = Σ w σᵢ.
//
// Each template fᵢ has the mean μᵢ and the standard deviation σᵢ, and is moved and stretched to have μ and σ.
#pragma once

#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/shape_node.hpp>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Over the span of a density's windows, gaps included.
struct template_moments {
  expression log_integral;
  expression mean;
  expression sigma;
};

/// They are numbers if the density has no parameters.
inline template_moments moments_of(const model_node& model, const factored& density) {
  const observable& x = model.over.front();
  const interval span = span_of(x);
  const auto integral = [&](const expression& factor) {
    return quadrature(factor * density, {x.within({span})}, {.axes = {}, .tolerance = loosest_tolerance(model)});
  };
  const scaled_integral whole = integral(1.0);
  const auto mean_of = [&](const expression& factor) {
    const scaled_integral part = integral(factor);
    return part.value / whole.value * exp(part.scale - whole.scale);
  };
  const expression place = (x - span.lo) / span.width();
  const expression mean = mean_of(place);
  const std::vector all{whole.logarithm(), span.lo + span.width() * mean,
                        span.width() * sqrt(mean_of(square(place - mean)))};
  if (!parameters_of(all).empty()) return {all[0], all[1], all[2]};
  const std::vector<double> found = parameter_point{{}, {}}.evaluate(all);
  return {found[0], found[1], found[2]};
}

/// Completes the node of a morph. Where a template is moved away from an end of the range, its value at that end
/// fills the space, so the density stays continuous.
inline model_tree moment_morph(model_node shape, const std::vector<expression>& weights,
                               const std::vector<model_tree>& templates) {
  const observable x = shape.over.front();
  std::vector<factored> densities;
  std::vector<template_moments> moments;
  expression mean = 0.0;
  expression sigma = 0.0;
  for (std::size_t i = 0; i < templates.size(); ++i) {
    const template_moments& own = moments.emplace_back(moments_of(*templates[i], densities.emplace_back(density_of(*templates[i]))));
    mean += weights[i] * own.mean;
    sigma += weights[i] * own.sigma;
    append(shape.needs, needs_of(*templates[i]));
    append(shape.claims, claims_of(*templates[i]));
    append(shape.arguments, arguments_of(*templates[i]));
    shape.needs.push_back(positive(own.sigma, concat(shape.name, ": the standard deviation of ", templates[i]->name)));
    shape.may_be_negative |= templates[i]->may_be_negative;
    shape.tolerance = std::max(shape.tolerance, loosest_tolerance(*templates[i]));
  }
  shape.needs.push_back(positive(sigma, shape.name + ": the interpolated standard deviation"));

  std::vector<factored> terms;
  for (std::size_t i = 0; i < templates.size(); ++i) {
    const expression squeeze = moments[i].sigma / sigma;
    const expression from = min(max(moments[i].mean + (x - mean) * squeeze, span_of(x).lo), span_of(x).hi);
    factored& term = terms.emplace_back(factored{weights[i] * squeeze * substitute(densities[i].factor, {x}, {from})});
    for (const expression& e : densities[i].exponents) term.exponents.push_back(substitute(e, {x}, {from}));
    term.exponents.push_back(-moments[i].log_integral);
  }
  shape.form = mixture_of(terms);
  return normalised(std::move(shape));
}

} // namespace fusefit::detail
