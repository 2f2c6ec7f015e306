// Photons and an instrument, and the responses that they give to sources on the sky.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/sky/component.hpp>
#include <fusefit/sky/psf.hpp>
#include <fusefit/sky/source.hpp>

#include <array>
#include <span>
#include <vector>

namespace fusefit::sky {

/// How a telescope sees a region. The PSF is taken to be the same all over it.
struct instrument {
  sky::psf psf;           ///< where a photon lands, relative to its source
  sky::exposure exposure; ///< how many photons a flux gives
};

/// The photons in a region of the sky, and the instrument that saw them.
class observation {
public:
  /// The dataset's first three observables are the energy, right ascension and declination. The first one's range
  /// is the band of the fit. Photons outside the region add to dropped(). Throws a data_error if the instrument
  /// does not cover the region or the band.
  observation(const dataset& events, const region& circle, instrument seen_with);

  /// The events inside the region and the band, with all their columns.
  [[nodiscard]] const dataset& photons() const { return photons_; }
  /// The range of the energies.
  [[nodiscard]] interval band() const { return photons_.observables().front().windows().front(); }
  /// The region.
  [[nodiscard]] const region& circle() const { return region_; }
  /// The instrument.
  [[nodiscard]] const instrument& seen_with() const { return instrument_; }

  /// Each photon's response to a source, and the source's predicted count. Throws a model_error for a source
  /// outside the region, unless it is `inside_only`. Where parameters move a source, its responses hold only the
  /// exposure, and the likelihood supplies the rest.
  [[nodiscard]] component component_of(const source& from) const;

  /// Those of the photons, as unit vectors: x points to RA 0 and z to the north pole.
  [[nodiscard]] const std::vector<std::array<double, 3>>& directions() const { return directions_; }
  /// Those of the photons.
  [[nodiscard]] std::span<const double> energies() const { return photons_[photons_.observables().front()]; }

private:
  dataset inside(const dataset& events);

  region region_;
  instrument instrument_;
  std::vector<std::array<double, 3>> directions_;
  dataset photons_;
};

} // namespace fusefit::sky
