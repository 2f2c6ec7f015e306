#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/io/csv.hpp>
#include <fusefit/io/detail/csv_reader.hpp>

#include <filesystem>
#include <fstream>
#include <istream>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE dataset read_csv(std::istream& in, const std::vector<observable>& observables,
                                const csv_options& options) {
  return detail::csv_reader{in, "CSV input", observables, options}.read();
}

FUSEFIT_INLINE dataset read_csv(const std::filesystem::path& file, const std::vector<observable>& observables,
                                const csv_options& options) {
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored))
    throw data_error(file.string() + ": this is a folder, not a file");
  std::ifstream in{file, std::ios::binary};
  if (!in)
    throw data_error(file.string() +
                     (std::filesystem::exists(file, ignored) ? ": the file cannot be opened" : ": no such file"));
  return detail::csv_reader{in, file.string(), observables, options}.read();
}

} // namespace fusefit
