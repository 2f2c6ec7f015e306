#pragma once

#include <fusefit/likelihood/likelihood.hpp>

#include <Eigen/Core>

#include <vector>

namespace fusefit {

/// Gaussian knowledge of some parameters, to add to a likelihood. It adds χ²/2, with no constant.
class constraint {
public:
  /// One quantity, such as a parameter, known to be `mean` ± `sigma`.
  constraint(const expression& quantity, double mean, double sigma);

  /// Several correlated quantities. Their `covariance` must be symmetric and positive definite.
  constraint(std::vector<expression> quantities, std::vector<double> means, const Eigen::MatrixXd& covariance);

  /// The formulas of parameters that are constrained.
  [[nodiscard]] const std::vector<expression>& quantities() const { return quantities_; }
  /// What each of quantities() has been measured to be.
  [[nodiscard]] const std::vector<double>& means() const { return means_; }
  /// The lower triangular L with covariance = L Lᵀ.
  [[nodiscard]] const Eigen::MatrixXd& covariance_root() const { return root_; }

  /// The likelihood that has this constraint and no events, so that `like + constraint{...}` works.
  operator likelihood() const; // NOLINT(google-explicit-constructor): it is a term of a sum

private:
  std::vector<expression> quantities_;
  std::vector<double> means_;
  Eigen::MatrixXd root_;
};

} // namespace fusefit
