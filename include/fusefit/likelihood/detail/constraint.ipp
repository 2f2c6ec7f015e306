#pragma once

#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/constraint_term.hpp>

#include <Eigen/Core>

#include <cmath>
#include <utility>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE constraint::constraint(const expression& quantity, double mean, double sigma)
    : constraint({quantity}, {mean}, Eigen::MatrixXd::Constant(1, 1, sigma * std::abs(sigma))) {}

FUSEFIT_INLINE constraint::constraint(std::vector<expression> quantities, std::vector<double> means,
                                      const Eigen::MatrixXd& covariance)
    : quantities_(std::move(quantities)), means_(std::move(means)) {
  const auto refuse = [&](const auto&... why) {
    throw model_error(detail::concat("the constraint on ", detail::quoted_names(detail::parameters_of(quantities_)),
                                     ": ", why...));
  };
  const auto size = std::ssize(quantities_);
  if (size == 0 || std::ssize(means_) != size || covariance.rows() != size || covariance.cols() != size)
    refuse(size, " quantities do not go with ", means_.size(), " means and a ", covariance.rows(), " by ",
           covariance.cols(), " covariance");
  if (!detail::observables_of(quantities_).empty()) refuse("it cannot depend on an observable");
  for (Eigen::Index i = 0; i < size; ++i)
    for (Eigen::Index j = 0; j <= i; ++j) {
      if (!std::isfinite(means_[i]) || !std::isfinite(covariance(i, j)) || !std::isfinite(covariance(j, i)))
        refuse("a mean or an error is not finite");
      if (std::abs(covariance(i, j) - covariance(j, i)) >
          1e-9 * std::sqrt(covariance(i, i)) * std::sqrt(covariance(j, j)))
        refuse("the covariance is not symmetric");
    }
  const auto factors = detail::cholesky::of(covariance);
  if (!factors) refuse(size == 1 ? "sigma must be above 0" : "the covariance is not positive definite");
  root_ = factors->root();
}

FUSEFIT_INLINE constraint::operator likelihood() const {
  return detail::constraint_about(*this, {means_.begin(), means_.end()});
}

} // namespace fusefit
