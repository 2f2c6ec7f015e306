#pragma once

#include <fusefit/shapes/axis.hpp>

namespace fusefit {
namespace shapes {

/// The background of the D* - D0 mass difference: (1 - exp(-(x - threshold) / c)) r^a + b (r - 1), with
/// r = x / threshold. It is 0 up to the threshold, and as in RooFit wherever a negative b takes that formula below
/// 0. It is normalised by quadrature.
struct dstar_d0 {
  axis x;               ///< the observable
  expression threshold; ///< where it starts, above 0
  expression c;         ///< the width of the rise, above 0
  expression a;         ///< the power
  expression b;         ///< the slope of the linear term

  /// @cond
  static constexpr std::string_view name = "dstar_d0";

  [[nodiscard]] auto fields() const { return std::tie(x, threshold, c, a, b); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(threshold, "threshold"), detail::positive(c, "c")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& threshold, const T& c, const T& a, const T& b) {
    const T excess = max(x - threshold, 0.0);
    const T rise = -expm1(-excess / c) * exp(a * log1p(excess / threshold));
    return {.factor = max(rise + b / threshold * excess, 0.0)};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::dstar_d0 as a `pdf`.
pdf dstar_d0(const shapes::axis& x, const expression& threshold, const expression& c, const expression& a,
             const expression& b);

} // namespace fusefit
