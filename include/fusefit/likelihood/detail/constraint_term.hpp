#pragma once

#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/detail/math/random.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <memory>
#include <string>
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

/// The Poisson NLL of a count, less its least value. NaN for a negative mean.
inline expression poisson_rise(const expression& mean, const expression& count) {
  const expression excess = mean - count;
  return select(count > 0, excess - count * log1p(excess / count), select(mean >= 0, mean, not_a_number));
}

/// A constraint's term, about centres that may differ from its means.
inline likelihood constraint_about(const constraint& known, const std::vector<expression>& centres) {
  std::vector<expression> residuals;
  residuals.reserve(centres.size());
  for (std::size_t i = 0; i < centres.size(); ++i) residuals.push_back(known.quantities()[i] - centres[i]);
  likelihood_parts parts{.parameters = parameter_list{residuals}};
  parts.declared_constraints.push_back(
      std::make_shared<const centred_constraint>(centred_constraint{known, centres}));
  if (known.is_poisson())
    parts.constraints.push_back(poisson_rise(known.quantities().front(), centres.front()));
  else if (residuals.size() <= dense_constraint::most_as_formula)
    parts.constraints.push_back(0.5 * chi_square_of(residuals, known.covariance_root()));
  else
    parts.dense_constraints.push_back(
        std::make_shared<const dense_constraint>(std::move(residuals), known.covariance_root()));
  return likelihood{std::move(parts)};
}

/// Fixed parameters that can stand for a constraint's means, so that toys can change those.
inline std::vector<parameter> movable_centres(const constraint& known, const std::string& name) {
  std::vector<parameter> centres;
  for (const double mean : known.means())
    centres.emplace_back(concat("centre ", centres.size(), " of ", name), mean, parameter_options{.fixed = true});
  return centres;
}

/// What a constraint's measurement might have given, for these true values of its quantities.
inline std::vector<double> measured_again(const constraint& known, std::vector<double> truths,
                                          random_stream& random) {
  if (known.is_poisson()) return {random.quick_poisson(truths.front())};
  Eigen::VectorXd normal(truths.size());
  for (double& z : normal) z = random.normal();
  const Eigen::VectorXd shift = times(known.covariance_root(), normal);
  for (std::size_t i = 0; i < truths.size(); ++i) truths[i] += shift.data()[i];
  return truths;
}

} // namespace fusefit::detail
