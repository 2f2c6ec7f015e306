// What all checkpoints share: a text file that grows by whole lines, each of which ends in its checksum.
#pragma once

#include <fusefit/detail/util/escape.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// 64-bit FNV-1a, in hexadecimal.
inline std::string checksum(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3U;
  return to_text(hash, 16);
}

inline std::string with_checksum(const std::string& text) { return concat(text, ' ', checksum(text), '\n'); }

/// The words before a line's checksum; none if that is wrong.
inline std::vector<std::string_view> checked_words(std::string_view line) {
  const std::size_t gap = line.rfind(' ');
  if (gap == std::string_view::npos || line.substr(gap + 1) != checksum(line.substr(0, gap))) return {};
  return split_at(line.substr(0, gap), ' ');
}

inline std::string damaged_line(std::size_t place) {
  return concat("line ", place + 1, " is damaged; delete it, and its toy will be run again");
}

/// Those that end in a line break.
inline std::vector<std::string_view> whole_lines(std::string_view text) {
  std::vector<std::string_view> lines = split_at(text, '\n');
  lines.pop_back();
  for (std::string_view& line : lines) line = trim(line);
  return lines;
}

class journal {
public:
  /// Starts the file with the header if its text `is_unstarted`, and else has that `read`, which may throw. A
  /// line that a kill cut short is then taken off.
  journal(std::filesystem::path file, const std::function<std::string()>& header,
          const std::function<bool(std::string_view)>& is_unstarted,
          const std::function<void(std::string_view)>& read)
      : path_(std::move(file)) {
    std::error_code fault;
    if (std::filesystem::is_directory(path_, fault))
      throw data_error(path_.string() + ": this is a folder, not a file");
    std::ifstream in{path_, std::ios::binary};
    if (!in && std::filesystem::exists(path_, fault))
      throw data_error(path_.string() + ": the file cannot be read");
    const std::string text{std::istreambuf_iterator<char>{in}, {}};
    if (is_unstarted(text)) {
      write_file(path_, header());
    } else {
      read(text);
      std::filesystem::resize_file(path_, text.rfind('\n') + 1, fault);
      if (fault) throw data_error(path_.string() + ": the file cannot be written");
    }
    out_.open(path_, std::ios::binary | std::ios::app);
  }

  void add(std::string_view lines) {
    if (!(out_ << lines << std::flush)) throw data_error(path_.string() + ": the file cannot be written");
  }

private:
  std::filesystem::path path_;
  std::ofstream out_;
};

} // namespace fusefit::detail
