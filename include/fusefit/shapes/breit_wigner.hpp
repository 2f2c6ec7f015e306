#pragma once

#include <fusefit/shapes/axis.hpp>

namespace fusefit {
namespace shapes {

/// 1 / ((x - mean)² + full_width²/4).
struct breit_wigner {
  axis x;                ///< the observable
  expression mean;       ///< the place of the peak
  expression full_width; ///< at half the height, above 0

  /// @cond
  static constexpr std::string_view name = "breit_wigner";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, full_width); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(full_width, "full_width")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& full_width) {
    return {.factor = 1 / (square(x - mean) + square(full_width / 2))};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mean, const T& full_width) {
    const T half = full_width / 2;
    const T a = (lo - mean) / half;
    const T b = (hi - mean) / half;
    // With both ends in one tail, the difference of the angles would cancel.
    return log(select(a * b > 0, atan((hi - lo) / half / (1 + a * b)), atan(b) - atan(a)) / half);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::breit_wigner as a `pdf`.
pdf breit_wigner(const shapes::axis& x, const expression& mean, const expression& full_width);

} // namespace fusefit
