#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {
namespace detail {

/// The power law that continues exp(-t²/2) smoothly from t = alpha on: exp(-alpha²/2) (1 + alpha (t - alpha) /
/// n)^-n.
struct power_tail {
  expression alpha;
  expression n;

  [[nodiscard]] expression log_base(const expression& excess) const { return log1p(alpha / n * excess); }

  /// Of the part of [from, to] that lies in the tail.
  [[nodiscard]] factored integral(const expression& from, const expression& to) const {
    const expression start = max(alpha, from);
    factored power = n / alpha * exponential_integral(1 - n, log_base(start - alpha), log_base(to - alpha));
    power.exponents.push_back(-0.5 * square(alpha));
    return unless_empty(start, to, power);
  }
};

/// In a tie, `min` and `max` take the derivatives of their second argument. That must be the end of the range, here
/// and in the tail, so that a junction on the edge leaves the empty piece out of the derivatives too.
inline factored core_integral(const expression& from, const expression& to) {
  return unless_empty(from, to, gaussian_integral(from, to));
}

} // namespace detail

/// A Gaussian whose left side, from |alpha| sigmas on, is a power law of index n. For alpha < 0, the right side.
inline pdf crystal_ball(const detail::shape_axis& x, const expression& mean, const expression& sigma,
                        const expression& alpha, const expression& n) {
  const detail::power_tail tail{abs(alpha), n};
  const auto towards_tail = [=](const expression& at) {
    return select(alpha < 0, 1.0, -1.0) / sigma * (at - mean);
  };
  const expression t = towards_tail(x);
  const expression core = min(t, tail.alpha);
  return detail::define({
      .name = "crystal_ball",
      .over = {x},
      .arguments = {mean, sigma, alpha, n},
      .needs = {detail::positive(sigma, "sigma"), detail::positive(tail.alpha, "|alpha|"),
                detail::positive(n, "n")},
      .exponent = -0.5 * square(core) - n * tail.log_base(t - core),
      .log_integral =
          [=](double lo, double hi) {
            const expression from = min(towards_tail(lo), towards_tail(hi));
            const expression to = max(towards_tail(lo), towards_tail(hi));
            return log(sigma) +
                   detail::log_of_sum({detail::core_integral(from, min(tail.alpha, to)), tail.integral(from, to)});
          },
  });
}

/// A Gaussian with a power-law tail on each side. Both alphas are positive.
inline pdf double_crystal_ball(const detail::shape_axis& x, const expression& mean, const expression& sigma,
                               const expression& alpha_left, const expression& n_left,
                               const expression& alpha_right, const expression& n_right) {
  const detail::power_tail left{alpha_left, n_left};
  const detail::power_tail right{alpha_right, n_right};
  const expression t = (x - mean) / sigma;
  const expression core = min(max(t, -alpha_left), alpha_right);
  const condition on_left = x < mean;
  const expression slope = select(on_left, -alpha_left / n_left, alpha_right / n_right);
  return detail::define({
      .name = "double_crystal_ball",
      .over = {x},
      .arguments = {mean, sigma, alpha_left, n_left, alpha_right, n_right},
      .needs = {detail::positive(sigma, "sigma"), detail::positive(alpha_left, "alpha_left"),
                detail::positive(n_left, "n_left"), detail::positive(alpha_right, "alpha_right"),
                detail::positive(n_right, "n_right")},
      .exponent = -0.5 * square(core) - select(on_left, n_left, n_right) * log1p(slope * (t - core)),
      .log_integral =
          [=](double lo, double hi) {
            const expression from = (lo - mean) / sigma;
            const expression to = (hi - mean) / sigma;
            const detail::factored middle = detail::core_integral(max(-alpha_left, from), min(alpha_right, to));
            return log(sigma) + detail::log_of_sum({left.integral(-to, -from), middle, right.integral(from, to)});
          },
  });
}

} // namespace fusefit
