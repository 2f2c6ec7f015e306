#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {
namespace shapes {

/// exp(-t²/2), with t = (x - mean) / sigma.
struct gaussian {
  axis x;           ///< the observable
  expression mean;  ///< the place of the peak
  expression sigma; ///< the width, above 0

  /// @cond
  static constexpr std::string_view name = "gaussian";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, sigma); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const { return {detail::positive(sigma, "sigma")}; }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma) {
    return {.exponent = -0.5 / square(sigma) * square(x - mean)};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mean, const T& sigma) {
    return log(sigma) + detail::gaussian_integral((lo - mean) / sigma, (hi - mean) / sigma).logarithm();
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::gaussian as a `pdf`.
pdf gaussian(const shapes::axis& x, const expression& mean, const expression& sigma);

} // namespace fusefit
