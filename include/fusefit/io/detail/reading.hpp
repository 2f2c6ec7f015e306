// What the readers of all file formats share.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/detail/states.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

/// The category that the n-th of those is read for; null if it is any other column.
inline const observable* category_of_column(const event_table& events, std::size_t n) {
  return n < events.observables.size() && is_category(events.observables[n]) ? &events.observables[n] : nullptr;
}

/// The number of the state that has this label. Throws a data_error, which starts with `where()`, if none has.
template <std::invocable Where>
double state_named(const observable& category, std::string_view label, Where where) {
  if (const std::optional<double> value = value_of_label(category, label)) return *value;
  throw data_error(where() + is_no_state(excerpt(label), category));
}

/// Adds a row, or throws a data_error that starts with `where()`.
template <std::invocable Where>
void add_checked_row(event_table& events, std::span<const double> row, const std::vector<std::string>& names,
                     Where where) {
  for (std::size_t c = 0; c < row.size(); ++c) {
    if (!std::isfinite(row[c]))
      throw data_error(concat(where(), ": column '", names[c], "' is undefined or not a finite number"));
    if (const observable* const category = category_of_column(events, c);
        category != nullptr && !can_hold(*category, row[c]))
      throw data_error(concat(where(), ": ", is_no_state(to_text(row[c]), *category)));
  }
  events.add_row(row);
}

/// Adds the rows of some equally long columns. `where(i)` tells the place of row i in the file.
template <std::invocable<std::size_t> Where>
void add_columns(event_table& events, const std::vector<std::vector<double>>& columns,
                 const std::vector<std::string>& names, Where where) {
  std::vector<double> row(columns.size());
  for (std::size_t i = 0; i < columns.front().size(); ++i) {
    for (std::size_t c = 0; c < row.size(); ++c) row[c] = columns[c][i];
    add_checked_row(events, row, names, [&] { return where(i); });
  }
}

} // namespace fusefit::detail
