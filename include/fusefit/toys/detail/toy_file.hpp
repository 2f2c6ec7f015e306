// The file in which a study saves each toy as it ends. docs/toys.md gives the format.
#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/toys/detail/toy_header.hpp>
#include <fusefit/toys/toy_results.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline std::optional<fit_status> status_named(std::string_view name) {
  for (auto number = std::uint8_t{0}; number <= static_cast<std::uint8_t>(fit_status::doubtful); ++number)
    if (to_string(static_cast<fit_status>(number)) == name) return static_cast<fit_status>(number);
  return std::nullopt;
}

/// 64-bit FNV-1a, in hexadecimal.
inline std::string checksum(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3U;
  return to_text(hash, 16);
}

inline std::string toy_line(const toy_record& toy) {
  std::string text = concat(toy.number, ' ', toy.events, ' ', to_string(toy.status), ' ', toy.nll);
  for (std::size_t i = 0; i < toy.values.size(); ++i) text += concat(' ', toy.values[i], ' ', toy.errors[i]);
  return concat(text, ' ', checksum(text), '\n');
}

inline std::optional<toy_record> parse_toy(std::string_view line, std::size_t parameters) {
  const std::vector<std::string_view> words = split_at(line, ' ');
  if (words.size() != 5 + 2 * parameters || words.back() != checksum(line.substr(0, line.rfind(' '))))
    return std::nullopt;
  const auto number = parse<std::size_t>(words[0]);
  const auto events = parse<std::size_t>(words[1]);
  const auto status = status_named(words[2]);
  const auto nll = parse<double>(words[3]);
  if (!number || !events || !status || !nll) return std::nullopt;
  toy_record toy{*number, *events, *status, *nll};
  for (std::size_t i = 4; i + 1 < words.size(); ++i) {
    const auto value = parse<double>(words[i]);
    if (!value) return std::nullopt;
    (i % 2 == 0 ? toy.values : toy.errors).push_back(*value);
  }
  return toy;
}

/// The toys in a file's whole lines.
inline std::vector<toy_record> parse_toy_file(std::string_view text, const study_identity& study,
                                              const std::string& name) {
  std::vector<std::string_view> lines = split_at(text, '\n');
  lines.pop_back();
  for (std::string_view& line : lines) line = trim(line);
  const auto refuse = [&](const auto&... why) { throw data_error(concat(name, ": ", why...)); };
  if (lines.size() < 4 || !lines[0].starts_with("fusefit-toys ")) refuse("this is not a file of toys");
  const int format = parse<int>(lines[0].substr(lines[0].find(' ') + 1)).value_or(0);
  if (format < 1 || format > toy_format)
    refuse("its format version is not 1 to ", toy_format, "; a later release of fusefit may have written it");
  if (lines[1] != concat("seed ", study.seed)) refuse("its toys come from another seed than ", study.seed);
  if (!describes(lines, study, format))
    refuse("its toys come from another model, or from other values or options", other_models(lines, study));
  std::vector<toy_record> toys;
  for (std::size_t i = end_of_header(lines, format); i < lines.size(); ++i) {
    std::optional<toy_record> toy = parse_toy(lines[i], study.parameters);
    if (toy)
      toys.push_back(*std::move(toy));
    else
      refuse("line ", i + 1, " is damaged; delete it, and its toy will be run again");
  }
  return toys;
}

/// Whether a kill came before the first toy, in this release or an earlier one.
inline bool is_cut_in_header(std::string_view text, const study_identity& study) {
  for (int format = toy_format; format >= 1; --format)
    if (const std::string first = concat("fusefit-toys ", format);
        first.starts_with(text) || text.starts_with(first))
      return header_of(study, format).starts_with(text);
  return false;
}

class toy_file {
public:
  /// Reads the toys that the file has, or starts it. A line that a kill cut short is taken off.
  toy_file(std::filesystem::path file, const study_identity& study) : path_(std::move(file)) {
    std::error_code fault;
    if (std::filesystem::is_directory(path_, fault))
      throw data_error(path_.string() + ": this is a folder, not a file");
    std::ifstream in{path_, std::ios::binary};
    if (!in && std::filesystem::exists(path_, fault))
      throw data_error(path_.string() + ": the file cannot be read");
    const std::string text{std::istreambuf_iterator<char>{in}, {}};
    if (is_cut_in_header(text, study)) {
      write_file(path_, header_of(study));
    } else {
      saved_ = parse_toy_file(text, study, path_.string());
      std::filesystem::resize_file(path_, text.rfind('\n') + 1, fault);
      if (fault) throw data_error(path_.string() + ": the file cannot be written");
    }
    out_.open(path_, std::ios::binary | std::ios::app);
  }

  [[nodiscard]] const std::vector<toy_record>& saved() const { return saved_; }

  void add(const toy_record& toy) {
    if (!(out_ << toy_line(toy) << std::flush)) throw data_error(path_.string() + ": the file cannot be written");
  }

private:
  std::filesystem::path path_;
  std::vector<toy_record> saved_;
  std::ofstream out_;
};

} // namespace fusefit::detail
