#pragma once

#include <cstdint>

namespace fusefit::sky {

/// A point on the sky, in equatorial coordinates (J2000).
struct position {
  double ra = 0;  ///< right ascension in degrees; it wraps at 360
  double dec = 0; ///< declination in degrees, from -90 to 90
};

/// A point on the sky, in Galactic coordinates.
struct galactic_position {
  double l = 0; ///< longitude in degrees; it wraps at 360
  double b = 0; ///< latitude in degrees, from -90 to 90
};

/// A system of coordinates on the sky.
enum class frame : std::uint8_t {
  equatorial, ///< right ascension and declination
  galactic,   ///< Galactic longitude and latitude
};

/// A circle on the sky.
struct region {
  position centre;   ///< anywhere, a pole too
  double radius = 0; ///< in degrees, above 0 and up to 180
};

/// The angle between two positions, in degrees. Throws a data_error for one that is not on the sky.
double separation(position a, position b);

/// The same point in Galactic coordinates.
galactic_position to_galactic(position where);

/// The same point in equatorial coordinates.
position to_equatorial(galactic_position where);

} // namespace fusefit::sky
