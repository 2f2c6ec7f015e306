#pragma once

#include <fusefit/shapes/axis.hpp>

namespace fusefit {
namespace shapes {

/// exp(-d² / (2 sigma² + alpha d²)), with d = x - mean, and a sigma and an alpha for each side. It is normalised by
/// quadrature.
struct cruijff {
  axis x;                 ///< the observable
  expression mean;        ///< the place of the peak
  expression sigma_left;  ///< the width below it, above 0
  expression sigma_right; ///< the width above it, above 0
  expression alpha_left;  ///< 0 or more; the larger, the heavier the left tail
  expression alpha_right; ///< the same for the right tail

  /// @cond
  static constexpr std::string_view name = "cruijff";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, sigma_left, sigma_right, alpha_left, alpha_right); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(sigma_left, "sigma_left"), detail::positive(sigma_right, "sigma_right"),
            detail::not_negative(alpha_left, "alpha_left"), detail::not_negative(alpha_right, "alpha_right")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma_left, const T& sigma_right,
                                     const T& alpha_left, const T& alpha_right) {
    const auto on_left = x < mean;
    const T t2 = square(x - mean) * select(on_left, 1 / square(sigma_left), 1 / square(sigma_right));
    return {.exponent = -t2 / (2 + select(on_left, alpha_left, alpha_right) * t2)};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::cruijff as a `pdf`.
pdf cruijff(const shapes::axis& x, const expression& mean, const expression& sigma_left,
            const expression& sigma_right, const expression& alpha_left, const expression& alpha_right);

} // namespace fusefit
