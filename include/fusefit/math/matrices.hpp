// Small dense matrices.
#pragma once

#include <fusefit/support/lists.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

namespace fusefit::detail {

inline Eigen::MatrixXd symmetric_matrix(std::span<const double> triangle, std::size_t rows) {
  Eigen::MatrixXd matrix(rows, rows);
  for (std::size_t i = 0; i < rows * rows; ++i) matrix.data()[i] = triangle[triangle_index(i / rows, i % rows)];
  return matrix;
}

inline Eigen::VectorXd vector_of(std::span<const double> values) {
  Eigen::VectorXd vector(values.size());
  std::ranges::copy(values, vector.data());
  return vector;
}

inline Eigen::VectorXd times(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& vector) {
  Eigen::VectorXd product(matrix.rows());
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    product(i) = 0;
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) product(i) += matrix(i, j) * vector(j);
  }
  return product;
}

inline double dot(const Eigen::VectorXd& a, const Eigen::VectorXd& b) {
  return std::inner_product(a.data(), a.data() + a.size(), b.data(), 0.0);
}

/// A positive definite matrix as L Lᵀ. Eigen's LLT brings its blocked products along, which would add an eighth to
/// the time that every user's file takes to compile.
class cholesky {
public:
  /// The factors of `matrix + lift I`, if that is positive definite. Only the lower triangle is read.
  static std::optional<cholesky> of(Eigen::MatrixXd matrix, double lift = 0) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
      matrix(j, j) += lift;
      for (Eigen::Index k = 0; k < j; ++k) {
        const double share = matrix(j, k);
        for (Eigen::Index i = j; i < matrix.rows(); ++i) matrix(i, j) -= share * matrix(i, k);
        matrix(k, j) = 0;
      }
      const double pivot = std::sqrt(matrix(j, j));
      if (!(pivot > 0 && std::isfinite(pivot))) return std::nullopt;
      for (Eigen::Index i = j; i < matrix.rows(); ++i) matrix(i, j) /= pivot;
    }
    return cholesky{std::move(matrix)};
  }

  /// The factors with the first of `lift`, 2 `lift`, 4 `lift`, ... that makes a finite matrix positive definite.
  static cholesky lifted(const Eigen::MatrixXd& matrix, double lift) {
    for (;; lift *= 2)
      if (std::optional<cholesky> factors = of(matrix, lift)) return *std::move(factors);
  }

  /// L.
  [[nodiscard]] const Eigen::MatrixXd& root() const { return root_; }

  [[nodiscard]] Eigen::VectorXd solve(Eigen::VectorXd x) const {
    for (Eigen::Index j = 0; j < x.size(); ++j) {
      const double known = x(j) /= root_(j, j);
      for (Eigen::Index i = j + 1; i < x.size(); ++i) x(i) -= root_(i, j) * known;
    }
    for (Eigen::Index j = x.size(); j-- > 0;) {
      double rest = x(j);
      for (Eigen::Index i = j + 1; i < x.size(); ++i) rest -= root_(i, j) * x(i);
      x(j) = rest / root_(j, j);
    }
    return x;
  }

  [[nodiscard]] Eigen::MatrixXd inverse() const {
    Eigen::MatrixXd result(root_.rows(), root_.rows());
    Eigen::VectorXd unit(root_.rows());
    for (Eigen::Index j = 0; j < result.cols(); ++j) {
      for (Eigen::Index i = 0; i < unit.size(); ++i) unit(i) = i == j ? 1 : 0;
      std::copy_n(solve(unit).data(), unit.size(), &result(0, j));
    }
    return result;
  }

private:
  explicit cholesky(Eigen::MatrixXd root) : root_(std::move(root)) {}
  Eigen::MatrixXd root_;
};

} // namespace fusefit::detail
