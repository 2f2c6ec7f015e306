#pragma once

#include <fusefit/likelihood/likelihood.hpp>

#include <Eigen/Core>

#include <vector>

namespace fusefit {

/// An outside measurement of some parameters, to add to a likelihood. It adds 0 where they agree with it exactly.
/// The constructors make a Gaussian one, which adds χ²/2.
class constraint {
public:
  /// One quantity, such as a parameter, known to be `mean` ± `sigma`.
  constraint(const expression& quantity, double mean, double sigma);

  /// Several correlated quantities. Their `covariance` must be symmetric and positive definite.
  constraint(std::vector<expression> quantities, std::vector<double> means, const Eigen::MatrixXd& covariance);

  /// A `count` was seen where `expected` is its mean, as in a control region. The count must be 0 or more.
  static constraint poisson(const expression& expected, double count);

  /// A positive quantity, known to within a `factor` of its `median`, such as 1.2 for 20 %. This is a Gaussian
  /// constraint on its logarithm.
  static constraint log_normal(const expression& quantity, double median, double factor);

  /// Whether poisson() made it. Its variance is then given as the count, or as 1 for a count of 0.
  [[nodiscard]] bool is_poisson() const { return is_poisson_; }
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
  bool is_poisson_ = false;
};

} // namespace fusefit
