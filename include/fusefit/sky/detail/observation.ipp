#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/moving_source.hpp>
#include <fusefit/sky/detail/source_response.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/observation.hpp>

#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE observation::observation(const dataset& events, const region& circle, instrument seen_with)
    : region_(circle), instrument_(std::move(seen_with)), photons_(inside(events)) {
  detail::demand_cover(instrument_, region_, band());
}

FUSEFIT_INLINE component observation::component_of(const source& from) const {
  if (detail::can_move(from)) return detail::moving_component(*this, from);
  detail::source_response found = detail::response_to(*this, from, detail::declared_point(from));
  return {from.name, from.spectrum, std::move(found.responses), from.spectrum.formula().integral(found.exposed),
          band()};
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
