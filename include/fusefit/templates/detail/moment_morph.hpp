// Moment morphing: Σ v (σᵢ / σ) fᵢ(μᵢ + (x - μ) σᵢ / σ), where μ = Σ w μᵢ and σ = Σ w σᵢ. The weights v are like
// the weights w, but never negative.
//
// Each template fᵢ has the mean μᵢ and the standard deviation σᵢ, and is moved and stretched to have μ and σ. Where
// that takes it away from an end of the range, its value at that end fills the space, so the density has no step.
#pragma once

#include <fusefit/model/detail/shape_node.hpp>
#include <fusefit/templates/detail/morph_grid.hpp>
#include <fusefit/templates/detail/running_integral.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A template, normalised over the span of its windows with any gaps between them, and its moments there.
class movable_template {
public:
  explicit movable_template(const model_node& model) : x_(model.over.front()), density_(density_of(model)) {
    const interval span = span_of(x_);
    const auto integral = [&](const expression& factor) {
      return quadrature(factor * density_, {x_.within({span})},
                        {.axes = {}, .tolerance = loosest_tolerance(model)});
    };
    const scaled_integral whole = integral(1.0);
    const auto mean_of = [&](const expression& factor) {
      const scaled_integral part = integral(factor);
      return part.value / whole.value * exp(part.scale - whole.scale);
    };
    const expression place = (x_ - span.lo) / span.width();
    const expression mean = mean_of(place);
    std::vector found{whole.logarithm(), span.lo + span.width() * mean,
                      span.width() * sqrt(mean_of(square(place - mean)))};
    const bool is_fixed = parameters_of(found).empty();
    if (is_fixed) std::ranges::copy(parameter_point{{}, {}}.evaluate(found), found.begin());
    density_.exponents.push_back(-found[0]);
    mean_ = found[1];
    sigma_ = found[2];
    if (is_fixed && !(std::abs(running_.emplace(x_, density_.value()).total() - 1) < default_tolerance))
      running_.reset();
  }

  [[nodiscard]] const expression& mean() const { return mean_; }
  [[nodiscard]] const expression& sigma() const { return sigma_; }

  /// The density once it has another mean and standard deviation.
  [[nodiscard]] factored moved(const expression& mean, const expression& sigma) const {
    const expression from = min(max(origin_of(x_, mean, sigma), span_of(x_).lo), span_of(x_).hi);
    factored density{sigma_ / sigma * substitute(density_.factor, {x_}, {from})};
    for (const expression& e : density_.exponents) density.exponents.push_back(substitute(e, {x_}, {from}));
    return density;
  }

  /// Whether the next function works. Otherwise that integral takes quadrature.
  [[nodiscard]] bool has_integral() const { return running_.has_value(); }

  [[nodiscard]] expression moved_integral(const expression& mean, const expression& sigma, interval window) const {
    const auto up_to = [&](double x) { return running_.value().up_to(origin_of(x, mean, sigma)); };
    return max(up_to(window.hi) - up_to(window.lo), 0.0);
  }

private:
  [[nodiscard]] expression origin_of(const expression& x, const expression& mean, const expression& sigma) const {
    return mean_ + (x - mean) * (sigma_ / sigma);
  }

  observable x_;
  factored density_;
  expression mean_;
  expression sigma_;
  std::optional<running_integral> running_;
};

/// Completes the node of a morph.
inline model_tree moment_morph(model_node shape, const morph_grid& grid, bool smooth,
                               const std::vector<model_tree>& templates) {
  const std::vector<expression> weights = grid.weights(smooth);
  const std::vector<expression> shares = grid.positive_weights(smooth);
  std::vector<movable_template> parts;
  expression mean = 0.0;
  expression sigma = 0.0;
  for (std::size_t i = 0; i < templates.size(); ++i) {
    const model_node& model = *templates[i];
    const movable_template& part = parts.emplace_back(model);
    mean += weights[i] * part.mean();
    sigma += weights[i] * part.sigma();
    append(shape.needs, needs_of(model));
    append(shape.claims, claims_of(model));
    append(shape.arguments, arguments_of(model));
    shape.needs.push_back(positive(part.sigma(), concat(shape.name, ": the standard deviation of ", model.name)));
    shape.may_be_negative |= model.may_be_negative;
    shape.tolerance = std::max(shape.tolerance, loosest_tolerance(model));
  }
  shape.needs.push_back(positive(sigma, shape.name + ": the interpolated standard deviation"));

  std::vector<factored> terms;
  terms.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) terms.push_back(shares[i] * parts[i].moved(mean, sigma));
  shape.form = mixture_of(terms);
  if (std::ranges::all_of(parts, &movable_template::has_integral))
    shape.log_integral = [parts, shares, mean, sigma](double lo, double hi) {
      expression sum = 0.0;
      for (std::size_t i = 0; i < parts.size(); ++i)
        sum += shares[i] * parts[i].moved_integral(mean, sigma, {lo, hi});
      return log(sum);
    };
  return normalised(std::move(shape));
}

} // namespace fusefit::detail
