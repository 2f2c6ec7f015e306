#pragma once

#include <fusefit/likelihood/likelihood.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit {

/// Gaussian knowledge of some parameters, to add to a likelihood. It adds χ²/2, with no constant.
class constraint {
public:
  /// One quantity, such as a parameter, known to be `mean` ± `sigma`.
  constraint(const expression& quantity, double mean, double sigma)
      : constraint({quantity}, {mean}, Eigen::MatrixXd::Constant(1, 1, sigma * std::abs(sigma))) {}

  /// Several correlated quantities.
  constraint(std::vector<expression> quantities, std::vector<double> means, const Eigen::MatrixXd& covariance)
      : quantities_(std::move(quantities)), means_(std::move(means)) {
    const auto refuse = [&](const auto&... why) {
      throw model_error(detail::concat("the constraint on ",
                                       detail::quoted_names(detail::parameters_of(quantities_)), ": ", why...));
    };
    const auto size = std::ssize(quantities_);
    if (size == 0 || std::ssize(means_) != size || covariance.rows() != size || covariance.cols() != size)
      refuse(size, " quantities do not go with ", means_.size(), " means and a ", covariance.rows(), " by ",
             covariance.cols(), " covariance");
    if (!detail::observables_of(quantities_).empty()) refuse("it cannot depend on an observable");
    if (!detail::vector_of(means_).allFinite() || !covariance.allFinite())
      refuse("a mean or an error is not finite");
    if (!covariance.isApprox(covariance.transpose(), 1e-9)) refuse("the covariance is not symmetric");
    const Eigen::LLT<Eigen::MatrixXd> cholesky{covariance};
    if (cholesky.info() != Eigen::Success)
      refuse(size == 1 ? "sigma must be above 0" : "the covariance is not positive definite");
    root_ = cholesky.matrixL();
  }

  [[nodiscard]] const std::vector<expression>& quantities() const { return quantities_; }
  [[nodiscard]] const std::vector<double>& means() const { return means_; }
  /// The lower triangular L with covariance = L Lᵀ.
  [[nodiscard]] const Eigen::MatrixXd& covariance_root() const { return root_; }

  operator likelihood() const; // NOLINT(google-explicit-constructor): it is a term of a sum

private:
  std::vector<expression> quantities_;
  std::vector<double> means_;
  Eigen::MatrixXd root_;
};

namespace detail {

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
  return likelihood_access::make({.constraints = {0.5 * chi_square}, .arguments = {chi_square}});
}

} // namespace detail

inline constraint::operator likelihood() const {
  return detail::constraint_about(*this, {means_.begin(), means_.end()});
}

} // namespace fusefit
