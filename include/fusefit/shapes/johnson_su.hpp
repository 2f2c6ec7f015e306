#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {

/// exp(-(gamma + delta asinh z)²/2) / sqrt(1 + z²), with z = (x - mu) / lambda.
inline pdf johnson_su(const detail::shape_axis& x, const expression& mu, const expression& lambda,
                      const expression& gamma, const expression& delta) {
  const auto normal = [=](const expression& at) { return gamma + delta * asinh((at - mu) / lambda); };
  return detail::define({
      .name = "johnson_su",
      .over = {x},
      .arguments = {mu, lambda, gamma, delta},
      .needs = {detail::positive(lambda, "lambda"), detail::positive(delta, "delta")},
      .factor = 1 / sqrt(1 + square((x - mu) / lambda)),
      .exponent = -0.5 * square(normal(x)),
      .log_integral =
          [=](double lo, double hi) {
            return log(lambda / delta) + detail::gaussian_integral(normal(lo), normal(hi)).logarithm();
          },
  });
}

} // namespace fusefit
