// The pieces from which operations.hpp says what each operation does to a disc of complex numbers.
//
// A formula in x is continued from a short real interval to a disc around it, which is `disc_per_interval` times as
// wide. Every switch keeps the branch that it takes all along the interval. Each step's value then stays within a
// disc too, and by Cauchy's formula its radius bounds all the derivatives in x.
//
// A step is `unbounded` if a switch may change branch on the interval, if the disc comes near a singularity, or if
// the step or its slope grows by more than exp(`most_growth`) across it. So a derivative in any other variable is
// about as smooth as the formula itself.
#pragma once

#include <fusefit/detail/math/scalar.hpp>

#include <cmath>

namespace fusefit::detail {

inline constexpr double disc_per_interval = 5;
inline constexpr double most_growth = 10;

/// How far a value may stray. A radius that is NaN counts as infinite.
struct leeway {
  double radius = 0;   ///< from the centre, over the disc
  double rounding = 0; ///< from the exact value, by errors that change with x

  [[nodiscard]] bool is_bounded() const { return radius < infinity; }
  /// The same on the real interval, by Schwarz's lemma.
  [[nodiscard]] double on_interval() const { return radius / disc_per_interval + rounding; }

  friend leeway operator+(leeway a, leeway b) { return {a.radius + b.radius, a.rounding + b.rounding}; }
  friend leeway operator*(double slope, leeway a) { return {slope * a.radius, slope * a.rounding}; }
};

inline constexpr leeway unbounded{infinity, infinity};

struct disc : leeway {
  double centre = 0;
};

/// The rules. Most multiply their operand's leeway by a bound on the slope of any chord from the centre.
namespace on_disc {

/// Beside 1, exp(-this) is nothing.
inline constexpr double negligible = 45;

/// How near a disc comes to a singularity at some distance from its centre. NaN if that is too near.
inline double clearance(double distance, leeway a) {
  return a.radius <= 0.75 * distance ? distance - a.radius : not_a_number;
}

/// `result`, if a and b cannot meet on the interval.
inline leeway if_apart(disc a, disc b, leeway result) {
  return std::abs(a.centre - b.centre) > (a + b).on_interval() ? result : unbounded;
}

/// It does not limit the growth, since only the whole formula can tell what is negligible.
inline leeway exponential(disc a) { return exp(a.centre + a.radius) / (1 + a.radius / 2) * a; }

inline leeway logarithm(double centre, leeway a) {
  return 1 / std::sqrt(centre) / std::sqrt(clearance(centre, a)) * a;
}

inline leeway wave(disc a) { return a.radius <= most_growth ? std::cosh(a.radius) * a : unbounded; }

/// From |cosh(x + iy)|² = sinh² x + cos² y.
inline leeway hyperbolic_tangent(disc a) {
  const double nearest = max(0.0, std::abs(a.centre) - a.radius);
  const double sine = std::sinh(nearest);
  const double cosine = std::cos(min(a.radius, pi / 2));
  const double least = sine * sine + cosine * cosine;
  return least >= 0.1 && (2 * a.radius <= most_growth || 2 * nearest >= negligible) ? 1 / least * a : unbounded;
}

/// The least real part of z², for z within `radius` of the real number x.
inline double least_square(double x, double radius) {
  const double nearest = std::abs(x) - radius;
  return nearest >= radius ? nearest * nearest : x * x / 2 - radius * radius;
}

inline leeway error_function(disc a) {
  const double least = least_square(a.centre, a.radius);
  return a.centre * a.centre - least <= most_growth || least >= negligible ? 2 / sqrt_pi * exp(-least) * a
                                                                           : unbounded;
}

/// The largest |erfcx'| at a distance from 0, where the real part is not negative.
inline double erfcx_slope(double distance) { return min(1.13, 1.1 / (distance * distance)); }

/// The same within `radius` of x + iy, for x >= 0. Further left, erfcx(z) is 2 exp(z²) - erfcx(-z).
inline double erfcx_slope(double x, double y, double radius) {
  const double size = std::hypot(x, y);
  if (!(radius <= max(1.0, size / 3))) return infinity;
  const double left = radius - x;
  const double low = max(0.0, std::abs(y) - radius);
  return erfcx_slope(max(0.0, size - radius)) + (left > 0 ? 4 * (size + radius) * exp(left * left - low * low) : 0);
}

/// Either part of erfcx(a + ib). Its formula holds only where a is not negative.
inline leeway scaled_error_function(disc a, disc b) {
  return a.centre >= a.on_interval() ? erfcx_slope(a.centre, b.centre, (a + b).radius) * (a + b) : unbounded;
}

/// For a small y, Voigt's function is far smaller than w. So this also takes it as
/// exp(-(x - iy)²) + (w(x + iy) - w(x - iy)) / 2, whose second term has at most y times the slope of w'.
inline leeway voigt(disc x, disc y) {
  const leeway as_real_part = scaled_error_function(y, x);
  if (y.radius != 0 || !as_real_part.is_bounded()) return as_real_part;
  const double nearest = max(0.0, std::abs(x.centre) - x.radius);
  const double lowest = y.centre + x.radius;
  const double size = std::hypot(x.centre, y.centre) + x.radius;
  const double gaussian = exp(lowest * lowest - nearest * nearest);
  const double bend = min(2.0, 3.5 / (nearest * nearest * nearest)) + (8 * size * size + 4) * gaussian;
  const leeway as_sum = (2 * size * gaussian + y.centre * bend) * x;
  return as_sum.radius < as_real_part.radius ? as_sum : as_real_part;
}

} // namespace on_disc

} // namespace fusefit::detail
