#pragma once

#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// A constraint's term, about centres that may differ from its means.
inline likelihood constraint_about(const constraint& known, const std::vector<expression>& centres) {
  const Eigen::MatrixXd& root = known.covariance_root();
  std::vector<expression> pulls;
  expression chi_square = 0.0;
  for (Eigen::Index i = 0; i < root.rows(); ++i) {
    expression residual = known.quantities()[pulls.size()] - centres[pulls.size()];
    for (Eigen::Index j = 0; j < i; ++j) residual -= root(i, j) * pulls[static_cast<std::size_t>(j)];
    chi_square += square(pulls.emplace_back(residual / root(i, i)));
  }
  return likelihood{likelihood_parts{.constraints = {0.5 * chi_square}, .arguments = {chi_square}}};
}

} // namespace fusefit::detail
