// Geometry on the sphere. Positions are compared as unit vectors, so right ascension wraps and the poles are not
// special.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/sky/geometry.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace fusefit::detail {

inline constexpr double degree = pi / 180;

using unit_vector = std::array<double, 3>;

inline unit_vector direction_of(sky::position p) {
  if (!std::isfinite(p.ra) || !(std::abs(p.dec) <= 90))
    throw data_error(concat("RA ", p.ra, ", Dec ", p.dec, " is not a position on the sky"));
  return {std::cos(p.dec * degree) * std::cos(p.ra * degree), std::cos(p.dec * degree) * std::sin(p.ra * degree),
          std::sin(p.dec * degree)};
}

/// The straight distance between two directions keeps its digits at small angles, unlike their cosine.
inline double squared_chord(const unit_vector& a, const unit_vector& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

inline double chord_of(double degrees) { return 2 * std::sin(degrees * degree / 2); }
inline double angle_of(double chord) { return 2 * std::asin(std::min(1.0, chord / 2)) / degree; }

/// The solid angle of a circle, in steradians.
inline double solid_angle(double radius) { return pi * chord_of(radius) * chord_of(radius); }

inline void check_region(const sky::region& circle) {
  direction_of(circle.centre);
  if (!(circle.radius > 0 && circle.radius <= 180))
    throw data_error(concat("a region's radius must be above 0 and at most 180 degrees, but is ", circle.radius));
}

/// The position `angle` degrees away, at a bearing in radians from north through east.
inline sky::position displaced(sky::position from, double angle, double bearing) {
  const double north = std::sin(angle * degree) * std::cos(bearing);
  const double east = std::sin(angle * degree) * std::sin(bearing);
  const double out = std::cos(angle * degree) * std::cos(from.dec * degree) - north * std::sin(from.dec * degree);
  const double up = std::cos(angle * degree) * std::sin(from.dec * degree) + north * std::cos(from.dec * degree);
  const double ra = from.ra + std::atan2(east, out) / degree;
  return {ra - 360 * std::floor(ra / 360), std::atan2(up, std::hypot(east, out)) / degree};
}

/// The share of a ring that lies inside a circle, when its centre is `offset` from the circle's. All in degrees.
inline double share_inside(double ring, double offset, double radius) {
  const double sines = std::sin(ring * degree) * std::sin(offset * degree);
  const double cosines = std::cos(radius * degree) - std::cos(ring * degree) * std::cos(offset * degree);
  if (!(sines > 0)) return cosines <= 0 ? 1 : 0;
  return std::acos(std::clamp(cosines / sines, -1.0, 1.0)) / pi;
}

} // namespace fusefit::detail
