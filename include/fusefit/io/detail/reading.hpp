// What the readers of all file formats share.
#pragma once

#include <fusefit/data/dataset.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// The names to read from a file: a column for each observable, then any weights.
inline std::vector<std::string> column_names(const std::vector<observable>& observables,
                                             std::vector<std::string> names, const std::string& weights) {
  if (!names.empty() && names.size() != observables.size())
    throw usage_error(concat(names.size(), " column names were given for ", observables.size(), " observables"));
  for (std::size_t i = names.size(); i < observables.size(); ++i) names.push_back(observables[i].name());
  if (!weights.empty()) names.push_back(weights);
  return names;
}

template <std::invocable Where>
void check_finite(std::span<const double> row, const std::vector<std::string>& names, Where where) {
  for (std::size_t c = 0; c < row.size(); ++c)
    if (!std::isfinite(row[c]))
      throw data_error(concat(where(), ": column '", names[c], "' is undefined or not a finite number"));
}

/// Adds the rows of some equally long columns. `where(i)` tells the place of row i in the file.
template <std::invocable<std::size_t> Where>
void add_columns(event_table& events, const std::vector<std::vector<double>>& columns,
                 const std::vector<std::string>& names, Where where) {
  std::vector<double> row(columns.size());
  for (std::size_t i = 0; i < columns.front().size(); ++i) {
    for (std::size_t c = 0; c < row.size(); ++c) row[c] = columns[c][i];
    check_finite(row, names, [&] { return where(i); });
    events.add_row(row);
  }
}

} // namespace fusefit::detail
