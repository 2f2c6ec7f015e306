// The kinematics of a decay into two particles.
#pragma once

#include <fusefit/amplitude/line_shapes.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>

namespace fusefit::detail {

inline void check_masses(std::string_view subject, std::span<const double> masses) {
  for (const double mass : masses)
    if (!(mass >= 0 && std::isfinite(mass)))
      throw model_error(concat(subject, ": a particle's mass must be a finite number, 0 or more, but is ", mass));
}

inline void check_barrier(std::string_view subject, int spin, double radius) {
  if (spin < 0 || spin > 4) throw model_error(concat(subject, ": the spin must be from 0 to 4, but is ", spin));
  if (!(radius >= 0 && std::isfinite(radius)))
    throw model_error(concat(subject, ": the radius must be a finite number, 0 or more, but is ", radius));
}

/// Källén's function λ(s, a², b²): 4 s times the squared momentum of a and b in the frame of their sum.
inline expression kallen(const expression& s, double a, double b) {
  return (s - (a + b) * (a + b)) * (s - (a - b) * (a - b));
}

/// That squared momentum, which is 0 below the threshold.
inline expression squared_momentum(const expression& s, const std::array<double, 2>& masses) {
  const auto [a, b] = masses;
  return max(s - (a + b) * (a + b), 0.0) * (s - (a - b) * (a - b)) / (4 * s);
}

/// The inverse square of Blatt and Weisskopf's factor, but for a constant.
inline expression barrier_denominator(const expression& squared_momentum, int spin, double radius) {
  static constexpr std::array<std::array<double, 4>, 5> lower_terms{
      {{}, {1}, {3, 9}, {6, 45, 225}, {10, 135, 1575, 11025}}};
  const expression z = radius * radius * squared_momentum;
  expression sum = 1.0;
  for (int i = 0; i < spin && radius > 0; ++i) sum = sum * z + lower_terms[spin][i];
  return sum;
}

} // namespace fusefit::detail
