// A Gaussian constraint on so many quantities that its χ² is left to loops. As a formula it would have n² nodes,
// and its Hessian n³.
//
// With the residuals r, the covariance L Lᵀ and its inverse P, it acts as a term whose totals the host computes:
// χ²/2 = |L⁻¹ r|²/2, then that value's gradient in the residuals, P r, then its Hessian, the lower triangle of P.
#pragma once

#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/math/compensated.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class dense_constraint {
public:
  /// A constraint on at most so many quantities is a formula like any other.
  static constexpr std::size_t most_as_formula = 32;

  dense_constraint(std::vector<expression> residuals, const Eigen::MatrixXd& root)
      : residuals_(std::move(residuals)), root_(root.data(), root.data() + root.size()),
        precision_(triangle_size(size())) {
    std::vector<double> column(size());
    for (std::size_t j = 0; j < size(); ++j) {
      for (std::size_t i = j; i < size(); ++i) column[i] = i == j ? 1 : 0;
      solve_lower(column, j);
      solve_upper(column, j);
      for (std::size_t i = j; i < size(); ++i) precision_[triangle_index(i, j)] = column[i];
    }
  }

  [[nodiscard]] std::size_t size() const { return residuals_.size(); }
  [[nodiscard]] const std::vector<expression>& residuals() const { return residuals_; }
  /// L, column by column.
  [[nodiscard]] const std::vector<double>& root() const { return root_; }

  /// How many totals a kind of pass has.
  [[nodiscard]] std::size_t totals(pass_kind kind) const {
    return 1 + (kind == pass_kind::value ? 0 : size()) + (has_outer_product(kind) ? precision_.size() : 0);
  }

  /// Adds the totals to `sums`. It takes the values of the residuals in `x`, and overwrites them.
  void add_totals(pass_kind kind, std::span<double> x, std::span<compensated> sums) const {
    solve_lower(x, 0);
    for (const double pull : x) sums[0] += pull * pull / 2;
    if (kind == pass_kind::value) return;
    solve_upper(x, 0);
    for (std::size_t i = 0; i < size(); ++i) sums[1 + i] += x[i];
    if (!has_outer_product(kind)) return;
    for (std::size_t i = 0; i < precision_.size(); ++i) sums[1 + size() + i] += precision_[i];
  }

private:
  /// Replaces x by L⁻¹ x. The entries before `first` are taken to be 0.
  void solve_lower(std::span<double> x, std::size_t first) const {
    for (std::size_t j = first; j < x.size(); ++j) {
      const double* const column = &root_[j * x.size()];
      const double solved = x[j] /= column[j];
      for (std::size_t i = j + 1; i < x.size(); ++i) x[i] -= column[i] * solved;
    }
  }

  /// Replaces x by L⁻ᵀ x, in the entries from `first` on.
  void solve_upper(std::span<double> x, std::size_t first) const {
    for (std::size_t j = x.size(); j-- > first;) {
      const double* const column = &root_[j * x.size()];
      double rest = x[j];
      for (std::size_t i = x.size() - 1; i > j; --i) rest -= column[i] * x[i];
      x[j] = rest / column[j];
    }
  }

  std::vector<expression> residuals_;
  std::vector<double> root_;
  std::vector<double> precision_;
};

} // namespace fusefit::detail
