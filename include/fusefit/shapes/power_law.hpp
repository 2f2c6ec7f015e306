#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {

/// x^-index, on a range above 0.
inline pdf power_law(const detail::shape_axis& x, const expression& index) {
  return detail::define({
      .name = "power_law",
      .over = {x},
      .arguments = {index},
      .needs = {detail::positive(x.windows().front().lo, "the start of the range")},
      .exponent = -index * log(x),
      .log_integral =
          [=](double lo, double hi) {
            return detail::exponential_integral(1 - index, log(lo), log(hi)).logarithm();
          },
  });
}

} // namespace fusefit
