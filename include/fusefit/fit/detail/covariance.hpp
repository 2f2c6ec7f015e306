// The inverse of the Hessian, and the parameters for which there is none.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/fit/detail/steering.hpp>
#include <fusefit/fit/detail/subspace.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct curvature_report {
  Eigen::MatrixXd covariance;
  std::vector<bool> unconstrained;

  [[nodiscard]] bool complete() const { return !contains(unconstrained, true); }
};

/// The inverse, with the diagonal lifted if that is needed, and whether the matrix was positive without it.
inline std::pair<Eigen::MatrixXd, bool> lifted_inverse(const Eigen::MatrixXd& matrix) {
  const std::optional<cholesky> factors = cholesky::of(matrix);
  return {(factors ? *factors : cholesky::lifted(matrix, 1e-13)).inverse(), factors.has_value()};
}

inline double largest_on_diagonal(const Eigen::MatrixXd& matrix) {
  double most = -infinity;
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) most = std::max(most, matrix(i, i));
  return most;
}

/// Inverts the Hessian, or what stands in for it, for the parameters that are `included`.
inline curvature_report invert(const Eigen::MatrixXd& hessian, const Eigen::MatrixXd& outer,
                               const std::vector<bool>& included) {
  const Eigen::Index size = hessian.rows();
  curvature_report report{Eigen::MatrixXd::Zero(size, size), std::vector<bool>(included.size())};
  subspace curved;
  for (Eigen::Index p = 0; p < size; ++p) {
    if (!included[static_cast<std::size_t>(p)]) continue;
    // What is left of a curvature after its parts have cancelled to rounding is none.
    if (hessian(p, p) > std::max(steering::least_curvature, 1e-12 * std::abs(outer(p, p))))
      curved.add(p, hessian(p, p));
    else
      report.unconstrained[static_cast<std::size_t>(p)] = true;
  }
  if (curved.size() == 0) return report;

  const auto [inflation, positive] = lifted_inverse(curved.curvatures(hessian));
  const double worst = largest_on_diagonal(inflation);
  // Along a curved valley, such as that of a * b, the Hessian is singular only exactly at the minimum. The scores'
  // outer product is singular all along it.
  const bool valley = worst > 1e3 && largest_on_diagonal(lifted_inverse(curved.curvatures(outer)).first) > 1e12;
  const bool singular = !positive || worst > 1e12 || valley;
  for (Eigen::Index i = 0; i < curved.size(); ++i) {
    if (singular && inflation(i, i) > 1e-3 * worst)
      report.unconstrained[static_cast<std::size_t>(curved.member(i))] = true;
    for (Eigen::Index j = 0; j < curved.size(); ++j)
      report.covariance(curved.member(i), curved.member(j)) =
          (inflation(i, j) + inflation(j, i)) / 2 * (curved.unit(i) * curved.unit(j));
  }
  return report;
}

/// bread * filling * bread, exactly symmetric.
inline Eigen::MatrixXd sandwich(const Eigen::MatrixXd& bread, const Eigen::MatrixXd& filling) {
  Eigen::MatrixXd result(bread.rows(), bread.cols());
  for (Eigen::Index i = 0; i < result.cols(); ++i) {
    const Eigen::VectorXd column = times(bread, times(filling, bread.col(i)));
    for (Eigen::Index j = i; j < result.rows(); ++j) result(i, j) = result(j, i) = column(j);
  }
  return result;
}

} // namespace fusefit::detail
