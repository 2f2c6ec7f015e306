#pragma once

#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/constraint_term.hpp>

#include <Eigen/Core>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

[[noreturn]] inline void refuse_constraint(const std::vector<expression>& quantities, const std::string& why) {
  throw model_error(concat("the constraint on ", quoted_names(parameters_of(quantities)), ": ", why));
}

} // namespace detail

FUSEFIT_INLINE constraint::constraint(const expression& quantity, double mean, double sigma)
    : constraint({quantity}, {mean}, Eigen::MatrixXd::Constant(1, 1, sigma * std::abs(sigma))) {}

FUSEFIT_INLINE constraint::constraint(std::vector<expression> quantities, std::vector<double> means,
                                      const Eigen::MatrixXd& covariance)
    : quantities_(std::move(quantities)), means_(std::move(means)) {
  const auto refuse = [&](const auto&... why) { detail::refuse_constraint(quantities_, detail::concat(why...)); };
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

FUSEFIT_INLINE constraint constraint::poisson(const expression& expected, double count) {
  if (!(count >= 0)) detail::refuse_constraint({expected}, detail::concat("a count cannot be ", count));
  constraint made{expected, count, count > 0 ? std::sqrt(count) : 1};
  made.is_poisson_ = true;
  return made;
}

FUSEFIT_INLINE constraint constraint::log_normal(const expression& quantity, double median, double factor) {
  if (!(median > 0 && factor > 1))
    detail::refuse_constraint({quantity},
                              detail::concat("the median must be above 0 and the factor above 1, but they are ",
                                             median, " and ", factor));
  return {log(quantity), std::log(median), std::log(factor)};
}

FUSEFIT_INLINE constraint::operator likelihood() const {
  return detail::constraint_about(*this, {means_.begin(), means_.end()});
}

} // namespace fusefit
