// Small dense matrices.
#pragma once

#include <fusefit/detail/util/lists.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

namespace fusefit::detail {

inline Eigen::MatrixXd symmetric_matrix(std::span<const double> triangle, std::size_t rows) {
  Eigen::MatrixXd matrix(rows, rows);
  for (std::size_t i = 0, next = 0; i < rows; ++i)
    for (std::size_t j = 0; j <= i; ++j)
      matrix.data()[i * rows + j] = matrix.data()[j * rows + i] = triangle[next++];
  return matrix;
}

inline Eigen::VectorXd vector_of(std::span<const double> values) {
  Eigen::VectorXd vector(values.size());
  std::copy_n(values.data(), values.size(), vector.data());
  return vector;
}

inline Eigen::VectorXd times(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& vector) {
  return matrix.lazyProduct(vector);
}

/// A positive definite matrix as L Lᵀ.
class cholesky {
public:
  /// The factors of `matrix + lift I`, if that is positive definite.
  static std::optional<cholesky> of(Eigen::MatrixXd matrix, double lift = 0) {
    for (Eigen::Index i = 0; i < matrix.rows(); ++i) matrix(i, i) += lift;
    cholesky made{matrix};
    if (made.factors_.info() != Eigen::Success) return std::nullopt;
    for (Eigen::Index i = 0; i < matrix.rows(); ++i)
      if (!std::isfinite(made.factors_.matrixLLT()(i, i))) return std::nullopt;
    return made;
  }

  /// The factors with the first of `lift`, 2 `lift`, 4 `lift`, ... that makes a finite matrix positive definite.
  static cholesky lifted(const Eigen::MatrixXd& matrix, double lift) {
    for (;; lift *= 2)
      if (std::optional<cholesky> factors = of(matrix, lift)) return *std::move(factors);
  }

  /// L.
  [[nodiscard]] Eigen::MatrixXd root() const { return factors_.matrixL(); }

  [[nodiscard]] Eigen::VectorXd solve(Eigen::VectorXd x) const {
    factors_.solveInPlace(x);
    return x;
  }

  /// Column by column: Eigen's solver for whole matrices is slow to compile.
  [[nodiscard]] Eigen::MatrixXd inverse() const {
    Eigen::MatrixXd result(factors_.rows(), factors_.rows());
    for (Eigen::Index j = 0; j < result.cols(); ++j) {
      Eigen::VectorXd unit = Eigen::VectorXd::Zero(result.rows());
      unit(j) = 1;
      std::copy_n(solve(std::move(unit)).data(), result.rows(), &result(0, j));
    }
    return result;
  }

private:
  explicit cholesky(const Eigen::MatrixXd& matrix) : factors_(matrix) {}
  Eigen::LLT<Eigen::MatrixXd> factors_;
};

} // namespace fusefit::detail
