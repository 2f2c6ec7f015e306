#pragma once

#include <fusefit/sky/detail/source_image.hpp>

#include <cmath>

namespace fusefit::detail {

/// The exposure of a source as it moves: that at its start, times the exponential of a slope along the sky.
struct moving_exposure {
  sky::exposure at_start;
  expression change;
  double slope = 0; ///< of the logarithm, per radian
};

/// The slope is taken at the lowest energy, where most photons are.
inline moving_exposure moving_exposure_of(const sky::observation& seen, const sky::source& from) {
  constexpr double step = 0.1; // degrees
  const sky::exposure& whole = seen.seen_with().exposure;
  const round_shape start = round_shape_at(from, declared_point(from));
  const auto slope_towards = [&](double bearing) {
    const auto at = [&](double about) {
      return exposure_of({displaced(start.centre, step, bearing + about), start.size, start.form},
                         whole)(seen.band().lo);
    };
    const double slope = std::log(at(0) / at(pi)) / (2 * step * degree);
    return std::isfinite(slope) ? slope : 0;
  };
  const unit_vector slope = triad::at(start.centre).sum_of({0, slope_towards(pi / 2), slope_towards(0)});
  const auto centre = direction_at(from.shape->centre.ra, from.shape->centre.dec);
  return {exposure_of(from.name, start, whole),
          exp(slope[0] * centre[0] + slope[1] * centre[1] + slope[2] * centre[2]), std::sqrt(dot(slope, slope))};
}

} // namespace fusefit::detail
