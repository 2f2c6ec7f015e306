#pragma once

#include <fusefit/shapes/detail/define.hpp>

namespace fusefit {

/// The same density everywhere in the range.
inline pdf uniform(const detail::shape_axis& x) {
  return detail::define(
      {.name = "uniform", .over = {x}, .log_integral = [](double lo, double hi) { return log(hi - lo); }});
}

} // namespace fusefit
