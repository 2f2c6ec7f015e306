// Opt-in: reads event tables from FITS files. Link with CFITSIO.
#pragma once

#include <fusefit/fusefit.hpp>
#include <fusefit/io/detail/fits_table.hpp>
#include <fusefit/io/detail/reading.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// Where read_fits finds the events in a file.
struct fits_options {
  std::vector<std::string> columns{}; ///< of each observable, if not its name; letter case does not matter
  std::string weights{};              ///< the name of a column of weights; none if empty
  std::string extension = "EVENTS";   ///< the name of the table; of several with that name, the first
};

/// Reads a column for each observable, in the file's own units, and keeps the events in their ranges. The file may
/// be gzipped. Throws a data_error for a missing table or column, a column of arrays, an undefined value, and text
/// that is not a category's label.
inline dataset read_fits(const std::filesystem::path& file, const std::vector<observable>& observables,
                         const fits_options& options = {}) {
  constexpr std::size_t piece = 4096;
  const std::vector<std::string> names = detail::column_names(observables, options.columns, options.weights);
  detail::event_table events{observables, !options.weights.empty()};
  detail::fits_file opened{file};
  detail::fits_table table{opened, options.extension};
  std::vector<int> numbers;
  numbers.reserve(names.size());
  for (const std::string& name : names)
    numbers.push_back(table.column(name, detail::category_of_column(events, numbers.size()) != nullptr));
  std::vector<std::vector<double>> columns(names.size());
  for (std::size_t first = 0; first < table.rows(); first += piece) {
    const auto where = [&](std::size_t i) { return detail::concat(file.string(), ", row ", first + i + 1); };
    for (std::size_t c = 0; c < columns.size(); ++c) {
      columns[c].resize(std::min(piece, table.rows() - first));
      const observable* const category = detail::category_of_column(events, c);
      if (category == nullptr || !table.text(numbers[c], first)) {
        table.read(numbers[c], first, columns[c]);
        continue;
      }
      for (std::size_t i = 0; i < columns[c].size(); ++i)
        columns[c][i] = detail::state_named(*category, table.text(numbers[c], first + i).value_or(""),
                                            [&] { return where(i) + ": "; });
    }
    detail::add_columns(events, columns, names, where);
  }
  return dataset{std::move(events)};
}

} // namespace fusefit
