#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/gamma_integrals.hpp>
#include <fusefit/shapes/detail/support.hpp>

namespace fusefit {
namespace shapes {

/// The gamma distribution: (x - mu)^(gamma - 1) exp(-(x - mu) / beta) above mu, and 0 below. Its integral is a
/// quadrature.
struct gamma_shape {
  axis x;              ///< the observable
  expression gamma;    ///< the shape, above 0; below 1 there is a pole at mu
  expression beta;     ///< the scale, above 0
  expression mu = 0.0; ///< where it starts

  /// @cond
  static constexpr std::string_view name = "gamma_shape";

  [[nodiscard]] auto fields() const { return std::tie(x, gamma, beta, mu); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(gamma, "gamma"), detail::positive(beta, "beta")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& gamma, const T& beta, const T& mu) {
    const T mean = detail::frozen(gamma * beta);
    const auto start = detail::edge_of_power<T>(x - mu, mu, gamma - 1);
    const T ratio = start.distance / mean;
    return detail::only_where<T>(start.is_inside, (gamma - 1) * log(ratio) - mean / beta * (ratio - 1));
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& gamma, const T& beta, const T& mu) {
    const T mean = detail::frozen(gamma * beta);
    return log(mean) + detail::log_gamma_integral(gamma, mean / beta, (lo - mu) / mean, (hi - mu) / mean);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::gamma_shape as a `pdf`.
pdf gamma_shape(const shapes::axis& x, const expression& gamma, const expression& beta, const expression& mu = 0.0);

} // namespace fusefit
