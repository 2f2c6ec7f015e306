#pragma once

#include <fusefit/data/dataset.hpp>

#include <filesystem>
#include <istream>
#include <string>
#include <vector>

namespace fusefit {

struct csv_options {
  std::vector<std::string> columns{}; ///< the header of each observable's column, if not its name
  std::string weights{};              ///< the header of a column of weights
  char separator = 0;                 ///< ',', ';', '\t' or ' '; found from the header if 0
  char decimal = 0;                   ///< '.' or ','; found from the numbers if 0
};

/// Reads the columns that have these observables' names. The file streams, and a line may have up to 1 MiB.
dataset read_csv(std::istream& in, const std::vector<observable>& observables, const csv_options& options = {});

dataset read_csv(const std::filesystem::path& file, const std::vector<observable>& observables,
                 const csv_options& options = {});

} // namespace fusefit
