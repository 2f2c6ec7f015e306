// A small field with every kind of source, whose exposure and PSF both vary.
#pragma once

#include "support/checks.hpp"

#include <fusefit/sky/detail/sphere.hpp>

namespace crowded {

namespace sky = ff::sky;

inline constexpr sky::region circle{{359.6, 40}, 2};
inline constexpr ff::interval band{1, 30};

inline ff::observable energy() { return {"energy", band.lo, band.hi}; }

/// So many degrees from the centre, at a bearing in radians.
inline sky::position at(double angle, double bearing) {
  return ff::detail::displaced(circle.centre, angle, bearing);
}

inline double exposure_at(double e, sky::position where) {
  return (1 + 0.1 * std::log(e)) * (1 + 0.02 * (where.dec - circle.centre.dec));
}

/// A ridge along the equator of the region, which is harder on one side.
inline double ridge_at(double e, sky::position where) {
  const double up = where.dec - circle.centre.dec;
  return 2e5 * (1 + 4 * std::exp(-up * up)) * std::pow(e, -2.5 + 0.05 * up);
}

inline sky::pixel_map cube_of(const char* name, double pixel,
                              const std::function<double(double, sky::position)>& value) {
  const auto side = static_cast<std::size_t>(7 / pixel);
  return {name, {circle.centre, pixel, side, side, sky::frame::galactic}, {1, 2, 4, 8, 16, 30}, value};
}

inline sky::instrument telescope() {
  return {sky::psf::king({.sigma = 0.12, .gamma = 2.5, .reach = 1, .slope = 0.3}),
          sky::exposure{cube_of("exposure", 0.5, exposure_at)}};
}

inline sky::spectrum power(const ff::expression& flux, const ff::expression& index = 2.0) {
  return sky::power_law(flux, index, sky::in_band(band.lo, band.hi));
}

/// Diffuse emission, a disc, and point sources, one of which is on the edge. With `located`, the places of the last
/// three and the disc's radius are free.
inline std::vector<sky::source> sources(bool located) {
  const auto spectrum = [](const std::string& name, double flux) {
    return power(ff::parameter{name + "_flux", flux, {.min = 0}}, ff::parameter{name + "_index", 2.2});
  };
  const auto value = [&](const std::string& name, double truth) {
    return located ? ff::expression{ff::parameter{name, truth}} : ff::expression{truth};
  };
  const auto place = [&](const std::string& name, sky::position truth) {
    return sky::location{value(name + "_ra", truth.ra), value(name + "_dec", truth.dec)};
  };
  return {
      sky::diffuse_source("ridge", cube_of("ridge", 0.1, ridge_at),
                          sky::power_law(ff::parameter{"scale", 1}, ff::parameter{"tilt", 0}, sky::at_pivot(1))),
      sky::point_source("steady", at(0.3, 0), spectrum("steady", 300), {.inside_only = true}),
      sky::disc_source("disc", place("disc", at(1, 4)), value("radius", 0.4), spectrum("disc", 700)),
      sky::point_source("inner", place("inner", at(0.5, 1)), spectrum("inner", 400)),
      sky::point_source("edge", place("edge", at(2, 5.5)), spectrum("edge", 800))};
}

inline sky::observation observe(const std::vector<sky::source>& shining, std::uint64_t seed = 1) {
  return sky::simulate(shining, energy(), circle, telescope(), {.seed = seed});
}

} // namespace crowded
