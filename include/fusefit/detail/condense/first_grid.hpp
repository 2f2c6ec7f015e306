// Picks the grid for all of a table's events, from a look at a few of them. It has a say in speed alone.
#pragma once

#include <fusefit/detail/condense/events.hpp>
#include <fusefit/detail/condense/grid.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace fusefit::detail::condense {

/// Of at most `most` leaves in all strata. So many that their moments leave the processor's cache are only for a
/// tall, narrow peak.
inline std::optional<grid> first_grid(const event_list& events, interval range, std::size_t most) {
  constexpr std::size_t usual = 1026;
  constexpr std::size_t crowd = 16;
  const std::size_t finest = std::min({most, events.size / 600, 16 * usual}) / events.strata_count();
  std::vector<double> seen(finest > usual ? 32 * crowd : 2 * crowd);
  for (std::size_t i = 0; i < seen.size(); ++i) seen[i] = events.value(i * (events.size / seen.size()));
  std::sort(seen.begin(), seen.end());

  // A spectrum over several decades has most of its events at the low end.
  std::size_t leaves = std::min(most / events.strata_count(), usual);
  if (seen[seen.size() / 2] < range.hi / 32 && seen[seen.size() * 3 / 4] > 1.25 * seen[seen.size() / 4])
    if (const std::optional<grid> geometric = grid::geometric(range, leaves)) return geometric;

  double narrowest = range.width();
  for (std::size_t i = crowd; i < seen.size(); ++i) narrowest = std::min(narrowest, seen[i] - seen[i - crowd]);
  while (leaves < finest && range.width() > narrowest * static_cast<double>(leaves) / 2)
    leaves = std::min(2 * leaves, finest);
  return grid::even(range, leaves);
}

} // namespace fusefit::detail::condense
