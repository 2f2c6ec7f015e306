#pragma once

#include <fusefit/shapes/detail/define.hpp>

namespace fusefit {

/// 1 / ((x - mean)² + full_width²/4).
inline pdf breit_wigner(const detail::shape_axis& x, const expression& mean, const expression& full_width) {
  const expression half = full_width / 2;
  return detail::define({
      .name = "breit_wigner",
      .over = {x},
      .arguments = {mean, full_width},
      .needs = {detail::positive(full_width, "full_width")},
      .factor = 1 / (square(x - mean) + square(half)),
      .log_integral =
          [=](double lo, double hi) {
            const expression a = (lo - mean) / half;
            const expression b = (hi - mean) / half;
            // With both ends in one tail, the difference of the angles would cancel.
            return log(select(a * b > 0, atan((hi - lo) / half / (1 + a * b)), atan(b) - atan(a)) / half);
          },
  });
}

} // namespace fusefit
