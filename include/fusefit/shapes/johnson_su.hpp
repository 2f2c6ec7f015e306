#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {
namespace shapes {

/// exp(-(gamma + delta asinh z)²/2) / sqrt(1 + z²), with z = (x - mu) / lambda.
struct johnson_su {
  axis x;            ///< the observable
  expression mu;     ///< the place
  expression lambda; ///< the width, above 0
  expression gamma;  ///< the skew; above 0, the longer tail is on the left
  expression delta;  ///< above 0; the smaller, the heavier the tails

  /// @cond
  static constexpr std::string_view name = "johnson_su";

  [[nodiscard]] auto fields() const { return std::tie(x, mu, lambda, gamma, delta); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(lambda, "lambda"), detail::positive(delta, "delta")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mu, const T& lambda, const T& gamma, const T& delta) {
    const T z = (x - mu) / lambda;
    return {.factor = 1 / sqrt(1 + square(z)), .exponent = -0.5 * square(gamma + delta * asinh(z))};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mu, const T& lambda, const T& gamma, const T& delta) {
    const auto normal = [&](double end) { return gamma + delta * asinh((end - mu) / lambda); };
    return log(lambda / delta) + detail::gaussian_integral(normal(lo), normal(hi)).logarithm();
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::johnson_su as a `pdf`.
pdf johnson_su(const shapes::axis& x, const expression& mu, const expression& lambda, const expression& gamma,
               const expression& delta);

} // namespace fusefit
