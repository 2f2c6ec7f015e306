#pragma once

#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit::detail {

/// The power law that continues exp(-t²/2) smoothly from t = alpha on:
/// exp(-alpha²/2) (1 + alpha (t - alpha) / n)^-n.
template <real T>
struct power_tail {
  T alpha;
  T n;

  [[nodiscard]] T log_base(const T& excess) const { return log1p(alpha / n * excess); }

  /// Of the part of [from, to] that lies in the tail.
  [[nodiscard]] exp_form<T> integral(const T& from, const T& to) const {
    const T start = max(alpha, from);
    exp_form<T> power = n / alpha * exponential_integral(1 - n, log_base(start - alpha), log_base(to - alpha));
    power.exponent += -0.5 * square(alpha);
    return unless_empty(start, to, power);
  }
};

/// In a tie, `min` and `max` take the derivatives of their second argument. That must be the end of the range, here
/// and in the tail, so that a junction on the edge leaves the empty piece out of the derivatives too.
template <real T>
exp_form<T> core_integral(const T& from, const T& to) {
  return unless_empty(from, to, gaussian_integral(from, to));
}

/// How many sigmas x lies from the mean, towards the tail of a Crystal Ball.
template <real T>
T towards_tail(const T& x, const T& mean, const T& sigma, const T& alpha) {
  return select(alpha < 0, 1.0, -1.0) / sigma * (x - mean);
}

} // namespace fusefit::detail
