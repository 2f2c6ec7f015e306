#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/geometry.hpp>

#include <cmath>

namespace fusefit::sky {

FUSEFIT_INLINE double separation(position a, position b) {
  return detail::angle_of(std::sqrt(detail::squared_chord(detail::direction_of(a), detail::direction_of(b))));
}

} // namespace fusefit::sky
