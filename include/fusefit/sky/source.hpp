// What shines in a field: point sources, extended ones, and diffuse emission.
#pragma once

#include <fusefit/sky/geometry.hpp>
#include <fusefit/sky/pixel_map.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace fusefit::sky {

/// A position whose coordinates may be parameters, as in `{ra, dec}`. They are in degrees.
struct location {
  /// A fixed one.
  location(position where) : ra(where.ra), dec(where.dec) {} // NOLINT(google-explicit-constructor)
  /// From numbers, parameters, or formulas in them.
  location(expression right_ascension, expression declination)
      : ra(std::move(right_ascension)), dec(std::move(declination)) {}

  expression ra;  ///< right ascension
  expression dec; ///< declination
};

} // namespace fusefit::sky

namespace fusefit::detail {

enum class source_form : std::uint8_t { disc, gaussian, isotropic, image, cube };

/// How a source is spread over the sky. A point that moves is a Gaussian of size 0.
struct morphology {
  source_form form = source_form::gaussian;
  sky::location centre{0.0, 0.0};
  expression size = 0.0; ///< a disc's radius or a Gaussian's sigma, in degrees
  std::optional<sky::pixel_map> picture{};
};

} // namespace fusefit::detail

namespace fusefit::sky {

/// A named part of the sky's emission, as the functions below make it.
struct source {
  std::string name;       ///< no two sources of a likelihood may share one
  sky::spectrum spectrum; ///< its flux before the instrument
  /// Its centre, at the declared values of any parameters. Backgrounds and maps have none.
  std::optional<sky::position> position{};
  bool inside_only = false; ///< predict only the photons that land inside the region
  /// @private
  std::optional<detail::morphology> shape{};
};

/// How a point source's photons are counted.
struct point_source_options {
  /// Predict only the photons that land inside the region. Set it for a source near or beyond the edge: without it,
  /// the fitted flux is too low by the share that lands outside. All other kinds of source are always counted so.
  bool inside_only = false;
};

/// A source at one position. Throws a data_error if that is not on the sky.
source point_source(std::string name, position where, const spectrum& flux, point_source_options options = {});

/// A disc of even brightness. Its radius is in degrees; a free one may range from 0 to 10.
source disc_source(std::string name, const location& centre, const expression& radius, const spectrum& flux);

/// A source whose brightness falls as exp(-angle² / 2 sigma²). Its sigma is in degrees, like a disc's radius.
source gaussian_source(std::string name, const location& centre, const expression& sigma, const spectrum& flux);

/// A point source whose position is fitted, as in `point_source("name", {ra, dec}, flux)` with parameters.
template <std::same_as<location> Location = location> // so that two plain numbers choose the other point_source
source point_source(std::string name, const Location& where, const spectrum& flux) {
  return gaussian_source(std::move(name), where, 0.0, flux);
}

/// A source that is spread evenly over the region. Its spectrum is that of the whole region, not per steradian.
inline source uniform_background(std::string name, const spectrum& flux) { return {std::move(name), flux}; }

/// The same, with a spectrum that is per steradian.
source isotropic_source(std::string name, const spectrum& intensity);

/// A source with the shape of an image, and dark beyond it. The spectrum is that of the whole image, whose own
/// scale does not matter.
source template_source(std::string name, const pixel_map& image, const spectrum& flux);

/// Emission whose intensity, per unit of energy, area, time and steradian, is a cube times `factor`. That is
/// commonly `power_law(scale, tilt, at_pivot(energy))`.
source diffuse_source(std::string name, const pixel_map& cube, const spectrum& factor);

} // namespace fusefit::sky
