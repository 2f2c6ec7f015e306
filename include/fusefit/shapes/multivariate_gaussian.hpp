#pragma once

#include <fusefit/shapes/axis.hpp>

#include <concepts>
#include <initializer_list>
#include <utility>
#include <vector>

namespace fusefit {
namespace shapes {

/// The rows of a covariance, whose entries are numbers, parameters or expressions.
struct covariance_matrix {
  std::vector<std::vector<expression>> rows; ///< all entries, on both sides of the diagonal

  /// From rows in braces, such as `{{1, c}, {c, 4}}`.
  covariance_matrix(std::initializer_list<std::initializer_list<expression>> entries)
      : rows(entries.begin(), entries.end()) {}

  /// From a vector of rows.
  covariance_matrix(std::vector<std::vector<expression>> entries) // NOLINT(google-explicit-constructor)
      : rows(std::move(entries)) {}

  /// From a matrix of numbers, such as Eigen's.
  template <class Matrix>
    requires requires(const Matrix& m) {
      { m(m.rows() - 1, m.cols() - 1) } -> std::convertible_to<double>;
    }
  covariance_matrix(const Matrix& matrix) { // NOLINT(google-explicit-constructor)
    for (decltype(matrix.rows()) i = 0; i < matrix.rows(); ++i) {
      rows.emplace_back();
      for (decltype(i) j = 0; j < matrix.cols(); ++j) rows.back().emplace_back(matrix(i, j));
    }
  }
};

/// exp(-dᵀ C⁻¹ d / 2), with d = over - means and C the covariance.
///
/// The observables fall into groups, between which the covariance is the number 0. A group of up to three is
/// normalised over its ranges, whatever they cut off. A larger one is normalised over all space, so each of its
/// ranges must be one window that reaches 7 standard deviations on both sides of the mean.
struct multivariate_gaussian {
  std::vector<observable> over;  ///< the observables
  std::vector<expression> means; ///< one for each
  covariance_matrix covariance;  ///< symmetric and positive definite

  /// @cond
  static constexpr bool is_extended = false;

  [[nodiscard]] detail::built_model built() const;
  /// @endcond
};

} // namespace shapes

/// A shapes::multivariate_gaussian as a `pdf`.
pdf multivariate_gaussian(const std::vector<observable>& over, const std::vector<expression>& means,
                          const shapes::covariance_matrix& covariance);

} // namespace fusefit
