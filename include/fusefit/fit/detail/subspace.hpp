#pragma once

#include <fusefit/detail/math/matrices.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// Some of the parameters, each in a unit that makes its curvature about 1. Yields and widths differ by twenty
/// orders of magnitude in curvature, so damping and tests of definiteness mean something only in these units.
class subspace {
public:
  void add(Eigen::Index parameter, double curvature) {
    members_.push_back(parameter);
    units_.push_back(1 / std::sqrt(curvature));
  }

  [[nodiscard]] Eigen::Index size() const { return std::ssize(members_); }
  [[nodiscard]] Eigen::Index member(Eigen::Index i) const { return members_[static_cast<std::size_t>(i)]; }
  [[nodiscard]] double unit(Eigen::Index i) const { return units_[static_cast<std::size_t>(i)]; }

  [[nodiscard]] Eigen::VectorXd slopes(const Eigen::VectorXd& gradient) const {
    Eigen::VectorXd part(size());
    for (Eigen::Index i = 0; i < size(); ++i) part(i) = gradient(member(i)) * unit(i);
    return part;
  }

  /// Always finite, so that enough damping always makes it positive.
  [[nodiscard]] Eigen::MatrixXd curvatures(const Eigen::MatrixXd& matrix) const {
    Eigen::MatrixXd part(size(), size());
    for (Eigen::Index i = 0; i < size(); ++i)
      for (Eigen::Index j = 0; j < size(); ++j)
        part(j, i) = std::clamp(matrix(member(j), member(i)) * unit(j) * unit(i), -1e100, 1e100);
    return part;
  }

private:
  std::vector<Eigen::Index> members_;
  std::vector<double> units_;
};

} // namespace fusefit::detail
