#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {

/// exp(slope x), for a slope of either sign or 0.
inline pdf exponential(const detail::shape_axis& x, const expression& slope) {
  const double origin = x.min(); // a range far from 0 then costs no digits
  return detail::define({
      .name = "exponential",
      .over = {x},
      .arguments = {slope},
      .exponent = slope * (x - origin),
      .log_integral =
          [=](double lo, double hi) {
            return detail::exponential_integral(slope, lo - origin, hi - origin).logarithm();
          },
  });
}

} // namespace fusefit
