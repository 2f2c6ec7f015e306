#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {
namespace shapes {

/// A Gaussian with one width on each side of its mean.
struct bifurcated_gaussian {
  axis x;                 ///< the observable
  expression mean;        ///< the place of the peak
  expression sigma_left;  ///< the width below it, above 0
  expression sigma_right; ///< the width above it, above 0

  /// @cond
  static constexpr std::string_view name = "bifurcated_gaussian";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, sigma_left, sigma_right); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(sigma_left, "sigma_left"), detail::positive(sigma_right, "sigma_right")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma_left, const T& sigma_right) {
    return {.exponent = select(x < mean, -0.5 / square(sigma_left), -0.5 / square(sigma_right)) * square(x - mean)};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mean, const T& sigma_left, const T& sigma_right) {
    const auto side = [](const T& from, const T& to, const T& sigma) {
      return detail::unless_empty(from, to, sigma * detail::gaussian_integral(from / sigma, to / sigma));
    };
    const T peak = min(max(0.0, lo - mean), hi - mean);
    return detail::log_of_sum<T>({side(lo - mean, peak, sigma_left), side(peak, hi - mean, sigma_right)});
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::bifurcated_gaussian as a `pdf`.
pdf bifurcated_gaussian(const shapes::axis& x, const expression& mean, const expression& sigma_left,
                        const expression& sigma_right);

} // namespace fusefit
