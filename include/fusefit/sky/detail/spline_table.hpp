#pragma once

#include <fusefit/sky/detail/cubic_spline.hpp>

#include <Eigen/Core>

#include <optional>

namespace fusefit::detail {

/// A cubic spline in one or two variables for each row of energy, as a formula.
class spline_table {
public:
  using taps = spline_taps<expression, expression>;

  /// The columns are the `knots` of the inner variable, for each knot of any outer one.
  spline_table(const Eigen::MatrixXd& coefficients, Eigen::Index knots)
      : rows_(static_cast<double>(coefficients.rows())), per_outer_(rows_ * static_cast<double>(knots)),
        table_(share_table({coefficients.data(), coefficients.data() + coefficients.size()})) {}

  /// A share `along` the way from one row to the next.
  [[nodiscard]] expression operator()(const std::optional<taps>& outer, const taps& inner, const expression& row,
                                      const expression& along = 0.0) const {
    const expression start = (outer ? per_outer_ * outer->first : 0.0) + (rows_ * inner.first + row);
    const auto coefficient = [&](double offset) {
      const expression below = entry_of(table_, start + offset);
      return below + along * (entry_of(table_, start + (offset + 1)) - below);
    };
    expression sum = 0.0;
    for (int i = 0; i < 4; ++i) {
      expression mixed = outer ? 0.0 : coefficient(i * rows_);
      for (int j = 0; outer && j < 4; ++j) mixed += outer->weights[j] * coefficient(j * per_outer_ + i * rows_);
      sum += inner.weights[i] * mixed;
    }
    return sum;
  }

private:
  double rows_;
  double per_outer_;
  shared_table table_;
};

} // namespace fusefit::detail
