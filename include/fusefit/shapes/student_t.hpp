#pragma once

#include <fusefit/shapes/axis.hpp>

namespace fusefit {
namespace shapes {

/// (1 + t² / degrees)^-((degrees + 1) / 2), with t = (x - mean) / sigma, normalised by quadrature.
struct student_t {
  axis x;             ///< the observable
  expression mean;    ///< the place of the peak
  expression sigma;   ///< the width, above 0
  expression degrees; ///< of freedom: above 0, and not only whole numbers

  /// @cond
  static constexpr std::string_view name = "student_t";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, sigma, degrees); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(sigma, "sigma"), detail::positive(degrees, "degrees")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma, const T& degrees) {
    return {.exponent = -0.5 * (degrees + 1) * log1p(square(x - mean) / (degrees * square(sigma)))};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::student_t as a `pdf`.
pdf student_t(const shapes::axis& x, const expression& mean, const expression& sigma, const expression& degrees);

} // namespace fusefit
