#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/b_splines.hpp>

#include <cstddef>
#include <string_view>
#include <tuple>
#include <vector>

namespace fusefit {
namespace shapes {

/// Σ c_k B_k(x), with the cubic B-splines on some knots. As a factor of a product it is an acceptance.
struct spline {
  axis x;                    ///< the observable
  std::vector<double> knots; ///< rising, and covering the range; each is given once, the ends too
  std::vector<expression> c; ///< two more than the knots. Their scale means nothing, so fix one.

  /// @cond
  static constexpr std::string_view name = "spline";
  static constexpr bool may_be_negative = true;
  [[nodiscard]] auto fields() const { return std::tie(x, knots, c); }
  /// Throws unless the knots are as they must be.
  [[nodiscard]] std::vector<detail::requirement> requirements() const;

  template <real T>
  static detail::exp_form<T> density(const T& x, const std::vector<double>& knots, const std::vector<T>& c) {
    return {.factor = detail::sum_of_products(c, detail::b_splines(knots, x))};
  }

  template <real T>
  static T log_integral(double lo, double hi, const std::vector<double>& knots, const std::vector<T>& c) {
    return log(detail::sum_of_products(c, detail::b_spline_integrals(knots, lo, hi)));
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::spline as a `pdf`.
pdf spline(const shapes::axis& x, const std::vector<double>& knots, const std::vector<expression>& c);

} // namespace fusefit
