// A multivariate Gaussian is a product with one factor for each group of correlated observables.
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
    for (const members& group : groups()) factors.push_back(factor_for(group));
    model_node whole = factors.size() == 1 ? *factors.front() : plain_product(std::move(factors), false);
    whole.arguments = declared.arguments;
    return {std::make_shared<const declaration>(std::move(declared)), share(std::move(whole))};
  }

private:
  static constexpr const char* name = "multivariate_gaussian";
  /// A range that reaches so many standard deviations on each side leaves out 2.6e-12.
  static constexpr double reach = 7;

  using members = std::vector<std::size_t>;
  using matrix = std::vector<std::vector<expression>>;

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

  /// The lower triangular L with C = L Lᵀ for a group. Adds what the covariance must satisfy to `needs`.
  [[nodiscard]] matrix cholesky_root(const members& group, std::vector<requirement>& needs) const {
    matrix root;
    for (const std::size_t i : group) {
      needs.push_back(positive(entry(i, i), concat("the variance of '", shape_->over[i].name(), '\'')));
      std::vector<expression> row;
      expression variance = entry(i, i);
      for (std::size_t k = 0; k < root.size(); ++k) {
        const std::size_t j = group[k];
        const expression skew = (entry(i, j) - entry(j, i)) / sqrt(entry(i, i) * entry(j, j));
        needs.push_back({skew, {-1e-9, 1e-9}, "the covariance is not symmetric", false});
        expression rest = entry(i, j);
        for (std::size_t m = 0; m < k; ++m) rest -= row[m] * root[k][m];
        variance -= square(row.emplace_back(rest / root[k][k]));
      }
      needs.push_back({variance, {smallest, largest}, "the covariance is not positive definite", false});
      row.push_back(sqrt(variance));
      root.push_back(std::move(row));
    }
    return root;
  }

  /// L⁻¹ d, whose entries are independent unit Gaussians. Each has an observable once, so its bounds are close.
  [[nodiscard]] std::vector<expression> pulls_of(const members& group, const matrix& root) const {
    matrix inverse(group.size());
    std::vector<expression> pulls;
    for (std::size_t i = 0; i < group.size(); ++i) {
      expression pull = 0.0;
      for (std::size_t j = 0; j <= i; ++j) {
        expression rest = i == j ? 1.0 : 0.0;
        for (std::size_t k = j; k < i; ++k) rest -= root[i][k] * inverse[k][j];
        pull += inverse[i].emplace_back(rest / root[i][i]) * (shape_->over[group[j]] - shape_->means[group[j]]);
      }
      pulls.push_back(pull);
    }
    return pulls;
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

  [[nodiscard]] model_tree factor_for(const members& group) const {
    declaration part{.name = name};
    for (const std::size_t i : group) {
      part.over.push_back(shape_->over[i]);
      part.arguments.push_back(shape_->means[i]);
      for (const std::size_t j : group) part.arguments.push_back(entry(i, j));
    }
    model_node node = shape_node(part, part.arguments);
    const matrix root = cholesky_root(group, node.needs);
    for (requirement& need : node.needs) need.rule = concat(node.name, ": ", need.rule);
    for (const expression& pull : pulls_of(group, root)) node.form.exponents.push_back(-0.5 * square(pull));
    if (group.size() == 1)
      node.log_integral = [mean = part.arguments.front(), sigma = root[0][0]](double lo, double hi) {
        return shapes::gaussian::log_integral(lo, hi, mean, sigma);
      };
    const model_tree over_ranges = normalised(std::move(node));
    return group.size() <= most_quadrature_axes ? over_ranges : over_all_space(*over_ranges, group, root);
  }

  /// Replaces a normalisation that quadrature could not do. What the new one needs is no need of the form, so it
  /// lapses where the shape is normalised anew, as on a sample. Events are drawn from a product of Gaussians, each
  /// conditional on those before it.
  [[nodiscard]] model_tree over_all_space(model_node node, const members& group, const matrix& root) const {
    node = unnormalised(std::move(node));
    const std::vector<expression> pulls = pulls_of(group, root);
    std::vector<model_tree> chain;
    for (std::size_t k = 0; k < group.size(); ++k) {
      expression mean = shape_->means[group[k]];
      for (std::size_t j = 0; j < k; ++j) mean += root[k][j] * pulls[j];
      chain.push_back(built_from(shapes::gaussian{node.over[k], mean, root[k][k]}).lowered);
      node.log_norm += log(sqrt_2 * sqrt_pi * root[k][k]);
      requirement& wide = node.needs.emplace_back(wide_range(group[k]));
      wide.rule = concat(node.name, ": ", wide.rule);
    }
    node.drawn_as = share(plain_product(std::move(chain), false));
    return share(std::move(node));
  }

  const shapes::multivariate_gaussian* shape_;
};

} // namespace detail

FUSEFIT_INLINE detail::built_model shapes::multivariate_gaussian::built() const {
  return detail::gaussian_groups{*this}.built();
}

} // namespace fusefit
