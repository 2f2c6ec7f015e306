// Geometry on the sphere. Positions are compared as unit vectors, so right ascension wraps and the poles are not
// special.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/detail/math/scalar.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/sky/geometry.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <string>

namespace fusefit::detail {

inline constexpr double degree = pi / 180;

using unit_vector = std::array<double, 3>;

template <real T>
std::array<T, 3> direction_at(const T& ra, const T& dec) {
  using std::cos, std::sin;
  return {cos(dec * degree) * cos(ra * degree), cos(dec * degree) * sin(ra * degree), sin(dec * degree)};
}

inline unit_vector direction_of(sky::position p) {
  if (!std::isfinite(p.ra) || !(std::abs(p.dec) <= 90))
    throw data_error(concat("RA ", p.ra, ", Dec ", p.dec, " is not a position on the sky"));
  return direction_at(p.ra, p.dec);
}

inline sky::position position_of(const unit_vector& v) {
  const double ra = std::atan2(v[1], v[0]) / degree;
  return {ra < 0 ? ra + 360 : ra, std::atan2(v[2], std::hypot(v[0], v[1])) / degree};
}

/// For messages.
inline std::string place_name(const unit_vector& v) {
  const auto [ra, dec] = position_of(v);
  return concat("RA ", decimals(ra, 3), ", Dec ", decimals(dec, 3));
}

inline double dot(const unit_vector& a, const unit_vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// The straight distance between two directions keeps its digits at small angles, unlike their cosine.
template <real A, real B>
auto squared_chord(const std::array<A, 3>& a, const std::array<B, 3>& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

inline double chord_between(const unit_vector& a, const unit_vector& b) { return std::sqrt(squared_chord(a, b)); }

/// Three directions at right angles.
struct triad {
  std::array<unit_vector, 3> axes;

  /// Outwards at a position, then east and north.
  static triad at(sky::position p) {
    return {{direction_of(p), direction_at(p.ra + 90, 0.0), direction_at(p.ra, p.dec + 90)}};
  }

  [[nodiscard]] unit_vector parts_of(const unit_vector& v) const {
    return {dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)};
  }

  [[nodiscard]] unit_vector sum_of(const unit_vector& parts) const {
    unit_vector v{};
    for (std::size_t i = 0; i < 3; ++i) v[i] = dot({axes[0][i], axes[1][i], axes[2][i]}, parts);
    return v;
  }

  /// The direction that lies a chord of (east, north) from the first axis. NaN beyond a chord of 2.
  [[nodiscard]] unit_vector offset_by(double east, double north) const {
    const double squared = east * east + north * north;
    const double shrink = std::sqrt(1 - squared / 4);
    return sum_of({1 - squared / 2, shrink * east, shrink * north});
  }
};

/// By the Hipparcos catalogue's definition: the Galactic pole, and the Galactic longitude of the celestial one.
inline const triad& galactic_axes() {
  static const triad galactic = [] {
    const triad pole = triad::at({192.85948, 27.12825});
    const double angle = 122.93192 * degree;
    return triad{{pole.sum_of({0, std::sin(angle), std::cos(angle)}),
                  pole.sum_of({0, -std::cos(angle), std::sin(angle)}), pole.axes[0]}};
  }();
  return galactic;
}

/// An equatorial direction in the axes of a frame.
inline unit_vector into(sky::frame frame, const unit_vector& v) {
  return frame == sky::frame::galactic ? galactic_axes().parts_of(v) : v;
}

/// The reverse.
inline unit_vector out_of(sky::frame frame, const unit_vector& v) {
  return frame == sky::frame::galactic ? galactic_axes().sum_of(v) : v;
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
  const double chord = chord_of(angle);
  return position_of(triad::at(from).offset_by(chord * std::sin(bearing), chord * std::cos(bearing)));
}

/// The sine of the angle that has this chord.
inline double sine_of(double chord) { return chord * std::sqrt(std::max(0.0, 1 - chord * chord / 4)); }

/// The share of a ring that lies inside a circle, when its centre is `offset` from the circle's. All are chords.
inline double share_inside(double ring, double offset, double radius) {
  const double sines = sine_of(ring) * sine_of(offset);
  const double cosines = (ring * ring + offset * offset - radius * radius) / 2 - std::pow(ring * offset / 2, 2);
  if (!(sines > 0)) return cosines <= 0 ? 1 : 0;
  return std::acos(std::clamp(cosines / sines, -1.0, 1.0)) / pi;
}

/// The smallest and the largest ring that cross the edge of that circle. All are in degrees.
inline std::array<double, 2> crossing_rings(double offset, double radius) {
  return {std::abs(radius - offset), std::min(radius + offset, 360 - radius - offset)};
}

/// Calls `add(direction, solid angle)` at the points of a rule for integrals over a circle. They lie about
/// `spacing` radians apart.
template <std::invocable<const unit_vector&, double> Add>
void sweep_circle(const sky::region& circle, double spacing, Add add) {
  const triad centre = triad::at(circle.centre);
  const double radius = chord_of(circle.radius);
  const auto panels = static_cast<int>(std::ceil(radius / (3 * spacing)));
  for (int panel = 0; panel < panels; ++panel)
    for (const auto [chord, weight] : gauss_legendre(3, radius * panel / panels, radius * (panel + 1) / panels)) {
      const int points = 8 + static_cast<int>(2 * pi * sine_of(chord) / spacing);
      for (int i = 0; i < points; ++i)
        add(centre.offset_by(chord * std::sin(2 * pi * i / points), chord * std::cos(2 * pi * i / points)),
            2 * pi * chord * weight / points);
    }
}

} // namespace fusefit::detail
