#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {

/// A Gaussian with one width on each side of its mean.
inline pdf bifurcated_gaussian(const detail::shape_axis& x, const expression& mean, const expression& sigma_left,
                               const expression& sigma_right) {
  const auto side = [](const expression& from, const expression& to, const expression& sigma) {
    return detail::unless_empty(from, to, sigma * detail::gaussian_integral(from / sigma, to / sigma));
  };
  return detail::define({
      .name = "bifurcated_gaussian",
      .over = {x},
      .arguments = {mean, sigma_left, sigma_right},
      .needs = {detail::positive(sigma_left, "sigma_left"), detail::positive(sigma_right, "sigma_right")},
      .exponent = select(x < mean, -0.5 / square(sigma_left), -0.5 / square(sigma_right)) * square(x - mean),
      .log_integral =
          [=](double lo, double hi) {
            const expression peak = min(max(0.0, lo - mean), hi - mean);
            return detail::log_of_sum({side(lo - mean, peak, sigma_left), side(peak, hi - mean, sigma_right)});
          },
  });
}

} // namespace fusefit
