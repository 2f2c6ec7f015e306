#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/gamma_integrals.hpp>
#include <fusefit/shapes/detail/support.hpp>

namespace fusefit {
namespace shapes {

/// The beta distribution: x^(alpha - 1) (1 - x)^(beta - 1) from 0 to 1, and 0 elsewhere. Its integral is a
/// quadrature.
struct beta_shape {
  axis x;           ///< the observable
  expression alpha; ///< above 0; below 1 there is a pole at 0
  expression beta;  ///< above 0; below 1 there is a pole at 1

  /// @cond
  static constexpr std::string_view name = "beta_shape";

  [[nodiscard]] auto fields() const { return std::tie(x, alpha, beta); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(alpha, "alpha"), detail::positive(beta, "beta")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& alpha, const T& beta) {
    const detail::beta_centre<T> centre{alpha, beta};
    const auto start = detail::edge_of_power<T>(x, 0.0, alpha - 1);
    const auto end = detail::edge_of_power<T>(1 - x, 1.0, beta - 1);
    return detail::only_where<T>(start.is_inside && end.is_inside,
                                 (alpha - 1) * log(start.distance / centre.below) +
                                     (beta - 1) * log(end.distance / centre.above));
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& alpha, const T& beta) {
    return detail::log_beta_integral(alpha, beta, lo, hi);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::beta_shape as a `pdf`.
pdf beta_shape(const shapes::axis& x, const expression& alpha, const expression& beta);

} // namespace fusefit
