#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/observation.hpp>

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE source point_source(std::string name, position where, const spectrum& flux,
                                   point_source_options options) {
  detail::direction_of(where);
  return {std::move(name), flux, where, options.inside_only};
}

FUSEFIT_INLINE observation::observation(const dataset& events, const region& circle, instrument seen_with)
    : region_(circle), instrument_(std::move(seen_with)), photons_(inside(events)) {
  for (const double end : {band().lo, band().hi})
    (void)(instrument_.exposure(end) * instrument_.psf(end, 0)); // the tables cover it
}

FUSEFIT_INLINE component observation::component_of(const source& from) const {
  const std::span<const double> energies = photons_[photons_.observables().front()];
  std::vector<response> responses;
  if (from.position) {
    if (!from.inside_only && separation(*from.position, region_.centre) > region_.radius)
      throw model_error(
          detail::concat("source '", from.name,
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
  return {from.name, from.spectrum, std::move(responses), from.spectrum.formula().integral(weight), band()};
}

/// The events in the region. Their directions are kept on the way.
FUSEFIT_INLINE dataset observation::inside(const dataset& events) {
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

} // namespace fusefit::sky
