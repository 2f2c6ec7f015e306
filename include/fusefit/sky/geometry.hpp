#pragma once

namespace fusefit::sky {

/// A point on the sky, in equatorial coordinates.
struct position {
  double ra = 0;  ///< right ascension in degrees; it wraps at 360
  double dec = 0; ///< declination in degrees, from -90 to 90
};

/// A circle on the sky.
struct region {
  position centre;   ///< anywhere, a pole too
  double radius = 0; ///< in degrees, above 0 and up to 180
};

/// The angle between two positions, in degrees. Throws a data_error for one that is not on the sky.
double separation(position a, position b);

} // namespace fusefit::sky
