// A spectrum in a text file.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/io/detail/line_reader.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

/// The bytes of a small file, which zlib unpacks if it is gzipped.
inline std::string unpacked(const std::filesystem::path& path) {
  constexpr unsigned most_bytes = 1U << 20U;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rb"), gzclose};
  if (!file) throw data_error(path.string() + ": the file cannot be opened");
  std::string bytes(most_bytes + 1, '\0');
  const int count = gzread(file.get(), bytes.data(), most_bytes + 1);
  int fault = Z_OK;
  gzerror(file.get(), &fault);
  if (fault != Z_OK) throw data_error(path.string() + ": the file cannot be read to its end");
  bytes.resize(static_cast<std::size_t>(count));
  if (bytes.size() > most_bytes)
    throw data_error(concat(path.string(), ": a spectrum may take up to ", most_bytes, " bytes"));
  return bytes;
}

inline sky::spectrum_table read_spectrum(const std::filesystem::path& path) {
  std::istringstream in{unpacked(path)};
  line_reader lines{in, path.string()};
  sky::spectrum_table table;
  std::size_t columns = 0;
  for (std::string line; lines.append_line(line); line.clear()) {
    std::ranges::replace(line, '\t', ' ');
    std::vector<std::string_view> words = split_at(trim(split_at(line, '#').front()), ' ');
    std::erase(words, "");
    if (words.empty()) continue;
    std::vector<double> numbers;
    for (const std::string_view word : words) numbers.push_back(parse<double>(word).value_or(not_a_number));
    if (columns == 0) columns = std::clamp<std::size_t>(numbers.size(), 2, 3);
    if (numbers.size() != columns || !std::isfinite(numbers[0] + numbers[1]))
      lines.fail(lines.line(), excerpt(line), " is not ", columns,
                 " numbers with blanks between them; a comment starts with #");
    if (!(numbers[0] > (table.energies.empty() ? 0 : table.energies.back()) && numbers[1] > 0))
      lines.fail(lines.line(), "the energies must rise, and they and dN/dE must be above 0, but the line is ",
                 excerpt(line));
    table.energies.push_back(numbers[0]);
    table.values.push_back(numbers[1]);
  }
  if (table.energies.size() < 2)
    throw data_error(path.string() + ": a spectrum needs at least two lines of numbers");
  return table;
}

} // namespace fusefit::detail
