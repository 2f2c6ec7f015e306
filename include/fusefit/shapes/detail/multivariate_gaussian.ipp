// A multivariate Gaussian is a product of Gaussians, each in one observable and conditional on those before it.
// Their means and widths come from the Cholesky factor of the covariance.
#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/lowering.hpp>
#include <fusefit/shapes/gaussian.hpp>
#include <fusefit/shapes/multivariate_gaussian.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

class gaussian_groups {
public:
  /// The shape must outlive it.
  explicit gaussian_groups(const shapes::multivariate_gaussian& shape) : shape_(&shape) {
    const std::size_t size = shape.over.size();
    const auto has_size = [&](const std::vector<expression>& list) { return list.size() == size; };
    if (size == 0 || !has_size(shape.means) || shape.covariance.rows.size() != size ||
        !std::ranges::all_of(shape.covariance.rows, has_size))
      throw model_error(concat(name, '(', names_in(shape.over), "): it needs one observable or more, and for ",
                               size, " of them ", size, " means and a ", size, " by ", size, " covariance"));
  }

  [[nodiscard]] built_model built() const {
    declaration declared{.name = name, .over = shape_->over, .arguments = shape_->means};
    for (const std::vector<expression>& row : shape_->covariance.rows) append(declared.arguments, row);
    shape_node(declared, declared.arguments); // refuses an observable that is listed twice, or is in an argument
    std::vector<model_tree> factors;
    for (const members& group : groups()) append(factors, factors_for(group));
    model_node whole = factors.size() == 1 ? *factors.front() : plain_product(std::move(factors), false);
    whole.arguments = declared.arguments;
    return {std::make_shared<const declaration>(std::move(declared)), share(std::move(whole))};
  }

private:
  static constexpr const char* name = "multivariate_gaussian";
  /// A range that reaches so many standard deviations on each side leaves out 2.6e-12.
  static constexpr double reach = 7;

  using members = std::vector<std::size_t>;

  [[nodiscard]] const expression& entry(std::size_t i, std::size_t j) const {
    return shape_->covariance.rows[i][j];
  }

  [[nodiscard]] std::vector<members> groups() const {
    const auto is_tied = [&](std::size_t i, std::size_t j) {
      return constant_value(entry(i, j)) != 0.0 || constant_value(entry(j, i)) != 0.0;
    };
    std::vector<members> found;
    for (std::size_t i = 0; i < shape_->over.size(); ++i) {
      members joined{i};
      for (members& group : std::exchange(found, {}))
        if (std::ranges::any_of(group, [&](std::size_t j) { return is_tied(i, j); }))
          append(joined, group);
        else
          found.push_back(std::move(group));
      std::sort(joined.begin(), joined.end());
      found.push_back(std::move(joined));
    }
    return found;
  }

  /// Each member's Gaussian, given the members before it. Adds what the covariance must satisfy to `needs`.
  [[nodiscard]] std::vector<shapes::gaussian> chain(const members& group, std::vector<requirement>& needs) const {
    std::vector<shapes::gaussian> links;
    std::vector<std::vector<expression>> root;
    std::vector<expression> pulls;
    for (const std::size_t i : group) {
      needs.push_back(positive(entry(i, i), concat("the variance of '", shape_->over[i].name(), '\'')));
      std::vector<expression> row;
      expression mean = shape_->means[i];
      expression variance = entry(i, i);
      for (std::size_t k = 0; k < links.size(); ++k) {
        const std::size_t j = group[k];
        const expression skew = (entry(i, j) - entry(j, i)) / sqrt(entry(i, i) * entry(j, j));
        needs.push_back({skew, {-1e-9, 1e-9}, "the covariance is not symmetric", false});
        expression rest = entry(i, j);
        for (std::size_t m = 0; m < k; ++m) rest -= row[m] * root[k][m];
        row.push_back(rest / links[k].sigma);
        mean += row.back() * pulls[k];
        variance -= square(row.back());
      }
      needs.push_back({variance, {smallest, largest}, "the covariance is not positive definite", false});
      links.push_back({shape_->over[i], mean, sqrt(variance)});
      pulls.push_back((shape_->over[i] - mean) / links.back().sigma);
      root.push_back(std::move(row));
    }
    return links;
  }

  /// That a member's range holds all but a negligible part of the Gaussian.
  [[nodiscard]] requirement wide_range(std::size_t i) const {
    const observable& x = shape_->over[i];
    const interval range = span_of(x);
    const expression room = min(shape_->means[i] - range.lo, range.hi - shape_->means[i]) / sqrt(entry(i, i));
    return {x.windows().size() == 1 ? room : 0.0,
            {reach * (1 - 1e-9), largest},
            concat("with more than ", most_quadrature_axes, " correlated observables, the range of '", x.name(),
                   "' must be one window that reaches ", reach, " standard deviations on both sides of the mean"),
            false};
  }

  [[nodiscard]] std::vector<model_tree> factors_for(const members& group) const {
    std::vector<requirement> needs;
    const std::vector<shapes::gaussian> links = chain(group, needs);
    const bool over_all_space = group.size() > most_quadrature_axes;
    declaration part{.name = name};
    for (const std::size_t i : group) {
      part.over.push_back(shape_->over[i]);
      part.arguments.push_back(shape_->means[i]);
      for (const std::size_t j : group) part.arguments.push_back(entry(i, j));
      if (over_all_space) needs.push_back(wide_range(i));
    }
    model_node joint = shape_node(part, part.arguments);
    for (requirement& need : needs) need.rule = concat(joint.name, ": ", need.rule);

    if (links.size() > 1 && !over_all_space) {
      joint.needs = std::move(needs);
      for (const shapes::gaussian& link : links)
        joint.form.exponents.push_back(
            shapes::gaussian::density<expression>(link.x, link.mean, link.sigma).exponent);
      return {normalised(std::move(joint))};
    }
    std::vector<model_tree> factors;
    for (const shapes::gaussian& link : links) {
      model_node alone = shape_node({.name = name, .over = {link.x}}, {link.mean, link.sigma});
      const shape_formulas formulas = formulas_of(link, link.x, link.mean, link.sigma);
      alone.form.exponents = {formulas.density.exponent};
      alone.log_integral = formulas.log_integral;
      alone.needs = std::exchange(needs, {});
      model_node factor = *normalised(std::move(alone));
      if (over_all_space) factor.log_norm = log(sqrt_2 * sqrt_pi * link.sigma);
      factors.push_back(share(std::move(factor)));
    }
    return factors;
  }

  const shapes::multivariate_gaussian* shape_;
};

} // namespace detail

FUSEFIT_INLINE detail::built_model shapes::multivariate_gaussian::built() const {
  return detail::gaussian_groups{*this}.built();
}

} // namespace fusefit
