// Photons and an instrument, and the responses that they give to sources on the sky.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/sky/component.hpp>
#include <fusefit/sky/psf.hpp>

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::sky {

/// How a telescope sees a region. Both parts are taken to be the same all over it.
struct instrument {
  sky::psf psf;           ///< where a photon lands, relative to its source
  sky::exposure exposure; ///< how many photons a flux gives
};

/// A point source or a uniform background, as point_source and uniform_background make them.
struct source {
  std::string name;                        ///< no two sources of a likelihood may share one
  sky::spectrum spectrum;                  ///< its flux before the instrument
  std::optional<sky::position> position{}; ///< without one, it is uniform over the region
  bool inside_only = false;                ///< predict only the photons that land inside the region
};

/// How a point source's photons are counted.
struct point_source_options {
  /// Predict only the photons that land inside the region. Set it for a source near or beyond the edge: without it,
  /// the fitted flux is too low by the share that lands outside.
  bool inside_only = false;
};

/// A source at one position. Throws a data_error if that is not on the sky.
source point_source(std::string name, position where, const spectrum& flux, point_source_options options = {});

/// A source that is spread evenly over the region. Its spectrum is that of the whole region, not per steradian.
inline source uniform_background(std::string name, const spectrum& flux) { return {std::move(name), flux}; }

/// The photons in a region of the sky, and the instrument that saw them.
class observation {
public:
  /// The dataset's first three observables are the energy, right ascension and declination. The first one's range
  /// is the band of the fit. Photons outside the region add to dropped().
  observation(const dataset& events, const region& circle, instrument seen_with);

  /// The events inside the region and the band, with all their columns.
  [[nodiscard]] const dataset& photons() const { return photons_; }
  /// The range of the energies.
  [[nodiscard]] interval band() const { return photons_.observables().front().windows().front(); }

  /// Each photon's response to a source, and the source's predicted count. Throws a model_error for a source
  /// outside the region, unless it is `inside_only`.
  [[nodiscard]] component component_of(const source& from) const;

private:
  dataset inside(const dataset& events);

  region region_;
  instrument instrument_;
  std::vector<std::array<double, 3>> directions_; ///< of the photons, as unit vectors
  dataset photons_;
};

} // namespace fusefit::sky
