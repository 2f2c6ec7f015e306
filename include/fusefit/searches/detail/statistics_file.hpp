// The text in which the toys of a search are saved, and sent between ranks. docs/searches.md gives the format.
#pragma once

#include <fusefit/toys/detail/journal.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The statistics of one toy.
struct toy_statistics {
  std::string set{}; ///< a hash of its hypothesis and of what was tested
  std::size_t number = 0;
  std::vector<double> values{};

  [[nodiscard]] std::string line() const { return with_checksum(concat(set, ' ', number, ' ', join(values, " "))); }

  static std::optional<toy_statistics> from(std::string_view line) {
    const std::vector<std::string_view> words = checked_words(line);
    const std::optional<std::size_t> number = words.size() > 2 ? parse<std::size_t>(words[1]) : std::nullopt;
    if (!number) return std::nullopt;
    toy_statistics toy{std::string{words[0]}, *number};
    for (const std::string_view word : std::span{words}.subspan(2)) {
      const std::optional<double> value = parse<double>(word);
      if (!value) return std::nullopt;
      toy.values.push_back(*value);
    }
    return toy;
  }
};

class statistics_file {
public:
  statistics_file(const std::filesystem::path& file, std::uint64_t seed, const std::string& identity)
      : header_(concat("fusefit-search 1\nseed ", seed, "\ndeclared ", identity, '\n')),
        journal_(
            file, [this] { return header_; }, [this](std::string_view text) { return header_.starts_with(text); },
            [&](std::string_view text) { read(whole_lines(text), file.string()); }) {}

  /// Hands over the lines of a set that the file had.
  std::string take(const std::string& set) { return std::exchange(saved_[set], {}); }

  void add(std::string_view lines) { journal_.add(lines); }

private:
  void read(const std::vector<std::string_view>& lines, const std::string& name) {
    const auto refuse = [&](const auto&... why) { throw data_error(concat(name, ": ", why...)); };
    const std::vector<std::string_view> wanted = split_at(header_, '\n');
    if (lines.size() < 3 || !lines[0].starts_with("fusefit-search "))
      refuse("this is not a file of a search's toys");
    if (lines[0] != wanted[0])
      refuse("its format version is not 1; a later release of fusefit may have written it");
    if (lines[1] != wanted[1])
      refuse("its toys come from another seed: it has '", lines[1], "', and not '", wanted[1], '\'');
    if (lines[2] != wanted[2])
      refuse("its toys come from another model, other data, or other values or limits of the parameters");
    for (std::size_t i = 3; i < lines.size(); ++i) {
      if (lines[i].empty()) continue;
      const std::optional<toy_statistics> toy = toy_statistics::from(lines[i]);
      if (!toy) refuse(damaged_line(i));
      saved_[toy->set] += concat(lines[i], '\n');
    }
  }

  std::string header_;
  std::map<std::string, std::string> saved_;
  journal journal_;
};

} // namespace fusefit::detail
