#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {

/// exp(-t²/2), with t = (x - mean) / sigma.
inline pdf gaussian(const detail::shape_axis& x, const expression& mean, const expression& sigma) {
  return detail::define({
      .name = "gaussian",
      .over = {x},
      .arguments = {mean, sigma},
      .needs = {detail::positive(sigma, "sigma")},
      .exponent = -0.5 / square(sigma) * square(x - mean),
      .log_integral =
          [=](double lo, double hi) {
            return log(sigma) + detail::gaussian_integral((lo - mean) / sigma, (hi - mean) / sigma).logarithm();
          },
  });
}

} // namespace fusefit
