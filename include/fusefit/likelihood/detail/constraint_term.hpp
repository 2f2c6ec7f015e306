#pragma once

#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// |L⁻¹ r|², for the residuals r and the lower triangular `root` L of their covariance.
inline expression chi_square_of(const std::vector<expression>& residuals, const Eigen::MatrixXd& root) {
  std::vector<expression> pulls;
  expression chi_square = 0.0;
  for (Eigen::Index i = 0; i < root.rows(); ++i) {
    expression rest = residuals[pulls.size()];
    for (Eigen::Index j = 0; j < i; ++j) rest -= root(i, j) * pulls[static_cast<std::size_t>(j)];
    chi_square += square(pulls.emplace_back(rest / root(i, i)));
  }
  return chi_square;
}

/// A constraint's term, about centres that may differ from its means.
inline likelihood constraint_about(const constraint& known, const std::vector<expression>& centres) {
  std::vector<expression> residuals;
  residuals.reserve(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) residuals.push_back(known.quantities()[i] - centres[i]);
  likelihood_parts parts{.parameters = parameter_list{residuals}};
  if (residuals.size() <= dense_constraint::most_as_formula)
    parts.constraints.push_back(0.5 * chi_square_of(residuals, known.covariance_root()));
  else
    parts.dense_constraints.push_back(
        std::make_shared<const dense_constraint>(std::move(residuals), known.covariance_root()));
  return likelihood{std::move(parts)};
}

} // namespace fusefit::detail
