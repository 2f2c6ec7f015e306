#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/geometry.hpp>

namespace fusefit::sky {

FUSEFIT_INLINE double separation(position a, position b) {
  return detail::angle_of(detail::chord_between(detail::direction_of(a), detail::direction_of(b)));
}

FUSEFIT_INLINE galactic_position to_galactic(position where) {
  const auto [l, b] = detail::position_of(detail::into(frame::galactic, detail::direction_of(where)));
  return {l, b};
}

FUSEFIT_INLINE position to_equatorial(galactic_position where) {
  return detail::position_of(detail::out_of(frame::galactic, detail::direction_of({where.l, where.b})));
}

} // namespace fusefit::sky
