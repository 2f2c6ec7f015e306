#pragma once

#include <fusefit/shapes/axis.hpp>

namespace fusefit {
namespace shapes {

/// A Breit-Wigner convolved with a Gaussian, normalised by quadrature.
struct voigtian {
  axis x;                ///< the observable
  expression mean;       ///< the place of the peak
  expression full_width; ///< the Breit-Wigner's, above 0
  expression sigma;      ///< the Gaussian's width, above 0

  /// @cond
  static constexpr std::string_view name = "voigtian";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, full_width, sigma); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(full_width, "full_width"), detail::positive(sigma, "sigma")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& full_width, const T& sigma) {
    const T unit = detail::sqrt_2 * sigma;
    return {.factor = detail::voigt((x - mean) / unit, 0.5 * full_width / unit)};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::voigtian as a `pdf`.
pdf voigtian(const shapes::axis& x, const expression& mean, const expression& full_width, const expression& sigma);

} // namespace fusefit
