#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/crystal_ball.hpp>

#include <vector>

namespace fusefit {
namespace shapes {

/// A double_crystal_ball with a width on each side.
struct bifurcated_crystal_ball {
  axis x;                 ///< the observable
  expression mean;        ///< the place of the peak
  expression sigma_left;  ///< the width below it, above 0
  expression sigma_right; ///< the width above it, above 0
  expression alpha_left;  ///< where the left tail starts, in its sigmas; above 0
  expression n_left;      ///< its index, above 0
  expression alpha_right; ///< where the right tail starts, in its sigmas; above 0
  expression n_right;     ///< its index, above 0

  /// @cond
  static constexpr std::string_view name = "bifurcated_crystal_ball";

  [[nodiscard]] auto fields() const {
    return std::tie(x, mean, sigma_left, sigma_right, alpha_left, n_left, alpha_right, n_right);
  }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(sigma_left, "sigma_left"),   detail::positive(sigma_right, "sigma_right"),
            detail::positive(alpha_left, "alpha_left"),   detail::positive(n_left, "n_left"),
            detail::positive(alpha_right, "alpha_right"), detail::positive(n_right, "n_right")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma_left, const T& sigma_right,
                                     const T& alpha_left, const T& n_left, const T& alpha_right, const T& n_right) {
    return double_crystal_ball::density<T>(x, mean, select(x < mean, sigma_left, sigma_right), alpha_left, n_left,
                                           alpha_right, n_right);
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mean, const T& sigma_left, const T& sigma_right,
                        const T& alpha_left, const T& n_left, const T& alpha_right, const T& n_right) {
    std::vector<detail::exp_form<T>> parts;
    const auto add_side = [&](const T& inner, const T& outer, const T& sigma, const detail::power_tail<T>& tail) {
      const T from = inner / sigma;
      const T to = outer / sigma;
      // With the peak on an end of the range, the side that is not empty has all the derivatives.
      parts.push_back(sigma * detail::core_integral<T>(max(0.0, from), min(tail.alpha, to)));
      parts.push_back(sigma * tail.integral(from, to));
    };
    add_side(mean - hi, mean - lo, sigma_left, {alpha_left, n_left});
    add_side(lo - mean, hi - mean, sigma_right, {alpha_right, n_right});
    return detail::log_of_sum(parts);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::bifurcated_crystal_ball as a `pdf`.
pdf bifurcated_crystal_ball(const shapes::axis& x, const expression& mean, const expression& sigma_left,
                            const expression& sigma_right, const expression& alpha_left, const expression& n_left,
                            const expression& alpha_right, const expression& n_right);

} // namespace fusefit
