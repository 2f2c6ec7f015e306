#pragma once

#include <fusefit/data/dataset.hpp>

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

namespace fusefit {

/// What read_csv cannot tell from the file itself.
struct csv_options {
  std::vector<std::string> columns{}; ///< the header of each observable's column, if not its name
  std::string weights{};              ///< the header of a column of weights
  char separator = 0;                 ///< a comma, semicolon, tab or space; found from the header if 0
  char decimal = 0;                   ///< a point or a comma; found from the numbers if 0
};

/// Reads the columns that have these observables' names, in any letter case, and keeps the events in their ranges.
/// A category takes labels or numbers. The file streams, and a line may have up to 1 MiB. Titles and comments may
/// stand above the header.
///
/// Throws a data_error, which names the line and the cause, for a missing column, a bad row, an unknown state, or a
/// comma that could mark either decimals or thousands.
dataset read_csv(std::istream& in, const std::vector<observable>& observables, const csv_options& options = {});

/// The same from a file, whose name then starts each message.
dataset read_csv(const std::filesystem::path& file, const std::vector<observable>& observables,
                 const csv_options& options = {});

} // namespace fusefit
