#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/gamma_shape.hpp>

namespace fusefit {
namespace shapes {

/// The χ² distribution: x^(degrees/2 - 1) exp(-x/2) above 0, and 0 below. Its integral is a quadrature.
struct chi_square_shape {
  axis x;             ///< the observable
  expression degrees; ///< of freedom: above 0, and not only whole numbers

  /// @cond
  static constexpr std::string_view name = "chi_square_shape";

  [[nodiscard]] auto fields() const { return std::tie(x, degrees); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(degrees, "degrees")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& degrees) {
    return gamma_shape::density<T>(x, degrees / 2, 2.0, 0.0);
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& degrees) {
    return gamma_shape::log_integral<T>(lo, hi, degrees / 2, 2.0, 0.0);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::chi_square_shape as a `pdf`.
pdf chi_square_shape(const shapes::axis& x, const expression& degrees);

} // namespace fusefit
