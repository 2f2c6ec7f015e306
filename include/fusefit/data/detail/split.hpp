#pragma once

#include <fusefit/data/dataset.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The events in each window of a category, which must hold them all. The first part counts those dropped before.
inline std::vector<dataset> split_by(const observable& category, const dataset& data) {
  const windows& states = category.windows();
  std::vector<event_table> tables(states.size(), event_table{data.observables(), data.weighted()});
  const std::span<const double> values = data[category];
  for (std::size_t event = 0; event < data.size(); ++event)
    tables[std::ranges::lower_bound(states, values[event], {}, &interval::lo) - states.begin()].copy_row(
        data.table(), event);
  tables.front().dropped = data.dropped();
  std::vector<dataset> parts;
  parts.reserve(tables.size());
  for (event_table& table : tables) parts.emplace_back(std::move(table));
  return parts;
}

} // namespace fusefit::detail
