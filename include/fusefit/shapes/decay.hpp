#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>
#include <fusefit/shapes/detail/smeared_decay.hpp>

namespace fusefit {
namespace shapes {

/// exp(-t / tau) for t >= 0, convolved with a Gaussian resolution.
struct decay {
  axis t;           ///< the observable
  expression tau;   ///< the lifetime, above 0
  expression bias;  ///< the resolution's mean
  expression sigma; ///< the resolution's width, above 0; it may depend on another observable

  /// @cond
  static constexpr std::string_view name = "decay";

  [[nodiscard]] auto fields() const { return std::tie(t, tau, bias, sigma); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(tau, "tau"), detail::positive(sigma, "sigma")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& t, const T& tau, const T& bias, const T& sigma) {
    return detail::smeared_decay<T>{t - bias, tau, sigma}.density();
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& tau, const T& bias, const T& sigma) {
    // The antiderivative is the resolution's distribution function, less the smeared decay.
    const auto smeared = [&](double end) { return detail::smeared_decay<T>{end - bias, tau, sigma}.value(); };
    const auto bell = detail::gaussian_integral((lo - bias) / sigma, (hi - bias) / sigma);
    return detail::log_of_sum<T>({1 / (detail::sqrt_2 * detail::sqrt_pi) * bell, smeared(lo), -1.0 * smeared(hi)});
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::decay as a `pdf`.
pdf decay(const shapes::axis& t, const expression& tau, const expression& bias, const expression& sigma);

} // namespace fusefit
