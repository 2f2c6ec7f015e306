// Photons and an instrument, and the responses that they give to sources on the sky.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/sky/component.hpp>
#include <fusefit/sky/psf.hpp>

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The range of the energies, which are the first observable. Throws for photons that cannot be fitted.
inline interval band_of(const dataset& photons) {
  const std::vector<interval>& kept = photons.observables().front().windows();
  if (photons.weighted() || kept.size() != 1)
    throw data_error("photons need their energies in one window, and no weights");
  check_band(kept.front());
  return kept.front();
}

} // namespace fusefit::detail

namespace fusefit::sky {

struct instrument {
  sky::psf psf;
  sky::exposure exposure;
};

struct source {
  std::string name;
  sky::spectrum spectrum;
  std::optional<sky::position> position{}; ///< without one, it is uniform over the region
  bool inside_only = false;                ///< predict only the photons that land inside the region
};

struct point_source_options {
  bool inside_only = false; ///< set it for sources near or beyond the region's edge
};

inline source point_source(std::string name, position where, const spectrum& flux,
                           point_source_options options = {}) {
  detail::direction_of(where);
  return {std::move(name), flux, where, options.inside_only};
}

/// Its spectrum is that of the whole region, not per steradian.
inline source uniform_background(std::string name, const spectrum& flux) { return {std::move(name), flux}; }

class observation {
public:
  /// The dataset's first three observables are the energy, right ascension and declination. The first one's range
  /// is the band of the fit. Photons outside the region add to dropped().
  observation(const dataset& events, const region& circle, instrument seen_with)
      : region_(circle), instrument_(std::move(seen_with)), photons_(inside(events)) {
    for (const double end : {band().lo, band().hi})
      (void)(instrument_.exposure(end) * instrument_.psf(end, 0)); // the tables cover it
  }

  [[nodiscard]] const dataset& photons() const { return photons_; }
  [[nodiscard]] interval band() const { return photons_.observables().front().windows().front(); }

  [[nodiscard]] component component_of(const source& from) const {
    const std::span<const double> energies = photons_[photons_.observables().front()];
    std::vector<response> responses;
    if (from.position) {
      if (!from.inside_only && separation(*from.position, region_.centre) > region_.radius)
        throw model_error(detail::concat(
            "source '", from.name,
            "' lies outside the region, so most of its photons do too: give it .inside_only = true"));
      const detail::unit_vector centre = detail::direction_of(*from.position);
      const double reach = std::pow(detail::chord_of(instrument_.psf.reach()), 2);
      for (std::size_t i = 0; i < energies.size(); ++i)
        if (const double chord = detail::squared_chord(centre, directions_[i]); chord <= reach)
          responses.push_back({i, instrument_.exposure(energies[i]) *
                                      instrument_.psf(energies[i], detail::angle_of(std::sqrt(chord)))});
    } else {
      const double area = detail::solid_angle(region_.radius);
      responses.reserve(energies.size());
      for (std::size_t i = 0; i < energies.size(); ++i)
        responses.push_back({i, instrument_.exposure(energies[i]) / area});
    }

    const bool contained = from.position && from.inside_only;
    std::vector<double> knots = instrument_.exposure.energies();
    if (contained) detail::append(knots, instrument_.psf.energies());
    const auto exposed = [&](double energy) {
      return instrument_.exposure(energy) *
             (contained ? instrument_.psf.containment(energy, *from.position, region_) : 1);
    };
    const detail::energy_weight weight{band(), knots, exposed};
    return {from.name, from.spectrum, std::move(responses),
            detail::spectrum_access::integral(from.spectrum, weight), band()};
  }

private:
  dataset inside(const dataset& events) {
    detail::check_region(region_);
    const std::vector<observable>& columns = events.observables();
    if (columns.size() < 3)
      throw data_error("photons need the observables energy, right ascension and declination, in that order");
    detail::band_of(events);
    detail::event_table kept{columns, false};
    kept.dropped = events.dropped();
    std::vector<std::span<const double>> values;
    values.reserve(columns.size());
    for (const observable& x : columns) values.push_back(events[x]);
    const detail::unit_vector centre = detail::direction_of(region_.centre);
    const double radius = std::pow(detail::chord_of(region_.radius), 2);
    std::vector<double> row(columns.size());
    for (std::size_t i = 0; i < events.size(); ++i) {
      for (std::size_t c = 0; c < row.size(); ++c) row[c] = values[c][i];
      const detail::unit_vector towards = detail::direction_of({row[1], row[2]});
      if (detail::squared_chord(centre, towards) > radius) {
        ++kept.dropped;
        continue;
      }
      kept.add_row(row);
      directions_.push_back(towards);
    }
    return dataset{std::move(kept)};
  }

  region region_;
  instrument instrument_;
  std::vector<detail::unit_vector> directions_;
  dataset photons_;
};

} // namespace fusefit::sky
