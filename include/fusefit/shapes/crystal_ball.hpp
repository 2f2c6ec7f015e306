#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/power_tail.hpp>

namespace fusefit {
namespace shapes {

/// A Gaussian whose left side, from |alpha| sigmas on, is a power law of index n. For alpha < 0, the right side.
struct crystal_ball {
  axis x;           ///< the observable
  expression mean;  ///< the place of the peak
  expression sigma; ///< the Gaussian's width, above 0
  expression alpha; ///< where the tail starts, in sigmas; not 0
  expression n;     ///< the tail's index, above 0

  /// @cond
  static constexpr std::string_view name = "crystal_ball";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, sigma, alpha, n); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(sigma, "sigma"), detail::positive(abs(alpha), "|alpha|"), detail::positive(n, "n")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma, const T& alpha, const T& n) {
    const detail::power_tail<T> tail{abs(alpha), n};
    const T t = detail::towards_tail(x, mean, sigma, alpha);
    const T core = min(t, tail.alpha);
    return {.exponent = -0.5 * square(core) - n * tail.log_base(t - core)};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mean, const T& sigma, const T& alpha, const T& n) {
    const detail::power_tail<T> tail{abs(alpha), n};
    const T a = detail::towards_tail<T>(lo, mean, sigma, alpha);
    const T b = detail::towards_tail<T>(hi, mean, sigma, alpha);
    const T from = min(a, b);
    const T to = max(a, b);
    return log(sigma) +
           detail::log_of_sum<T>({detail::core_integral(from, min(tail.alpha, to)), tail.integral(from, to)});
  }
  /// @endcond
};

/// A Gaussian with a power-law tail on each side.
struct double_crystal_ball {
  axis x;                 ///< the observable
  expression mean;        ///< the place of the peak
  expression sigma;       ///< the Gaussian's width, above 0
  expression alpha_left;  ///< where the left tail starts, in sigmas; above 0
  expression n_left;      ///< its index, above 0
  expression alpha_right; ///< where the right tail starts, in sigmas; above 0
  expression n_right;     ///< its index, above 0

  /// @cond
  static constexpr std::string_view name = "double_crystal_ball";

  [[nodiscard]] auto fields() const { return std::tie(x, mean, sigma, alpha_left, n_left, alpha_right, n_right); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(sigma, "sigma"), detail::positive(alpha_left, "alpha_left"),
            detail::positive(n_left, "n_left"), detail::positive(alpha_right, "alpha_right"),
            detail::positive(n_right, "n_right")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& mean, const T& sigma, const T& alpha_left,
                                     const T& n_left, const T& alpha_right, const T& n_right) {
    const T t = (x - mean) / sigma;
    const T core = min(max(t, -alpha_left), alpha_right);
    const auto on_left = x < mean;
    const T slope = select(on_left, -alpha_left / n_left, alpha_right / n_right);
    return {.exponent = -0.5 * square(core) - select(on_left, n_left, n_right) * log1p(slope * (t - core))};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& mean, const T& sigma, const T& alpha_left, const T& n_left,
                        const T& alpha_right, const T& n_right) {
    const detail::power_tail<T> left{alpha_left, n_left};
    const detail::power_tail<T> right{alpha_right, n_right};
    const T from = (lo - mean) / sigma;
    const T to = (hi - mean) / sigma;
    const auto middle = detail::core_integral(max(-alpha_left, from), min(alpha_right, to));
    return log(sigma) + detail::log_of_sum<T>({left.integral(-to, -from), middle, right.integral(from, to)});
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::crystal_ball as a `pdf`.
pdf crystal_ball(const shapes::axis& x, const expression& mean, const expression& sigma, const expression& alpha,
                 const expression& n);

/// A shapes::double_crystal_ball as a `pdf`.
pdf double_crystal_ball(const shapes::axis& x, const expression& mean, const expression& sigma,
                        const expression& alpha_left, const expression& n_left, const expression& alpha_right,
                        const expression& n_right);

} // namespace fusefit
