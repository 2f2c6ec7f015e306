// The file in which a study saves each toy as it ends. docs/toys.md gives the format.
#pragma once

#include <fusefit/toys/detail/journal.hpp>
#include <fusefit/toys/detail/toy_header.hpp>
#include <fusefit/toys/toy_results.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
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

inline std::string toy_line(const toy_record& toy) {
  std::string text = concat(toy.number, ' ', toy.events, ' ', to_string(toy.status), ' ', toy.nll);
  for (std::size_t i = 0; i < toy.values.size(); ++i) text += concat(' ', toy.values[i], ' ', toy.errors[i]);
  return with_checksum(text);
}

inline std::optional<toy_record> parse_toy(std::string_view line, std::size_t parameters) {
  const std::vector<std::string_view> words = checked_words(line);
  if (words.size() != 4 + 2 * parameters) return std::nullopt;
  const auto number = parse<std::size_t>(words[0]);
  const auto events = parse<std::size_t>(words[1]);
  const auto status = status_named(words[2]);
  const auto nll = parse<double>(words[3]);
  if (!number || !events || !status || !nll) return std::nullopt;
  toy_record toy{*number, *events, *status, *nll};
  for (std::size_t i = 4; i < words.size(); ++i) {
    const auto value = parse<double>(words[i]);
    if (!value) return std::nullopt;
    (i % 2 == 0 ? toy.values : toy.errors).push_back(*value);
  }
  return toy;
}

/// The toys in a file's whole lines.
inline std::vector<toy_record> parse_toy_file(std::string_view text, const study_identity& study,
                                              const std::string& name) {
  const std::vector<std::string_view> lines = whole_lines(text);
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
      refuse(damaged_line(i));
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
  /// Reads the toys that the file has, or starts it.
  toy_file(const std::filesystem::path& file, const study_identity& study)
      : journal_(
            file, [&] { return header_of(study); },
            [&](std::string_view text) { return is_cut_in_header(text, study); },
            [&](std::string_view text) { saved_ = parse_toy_file(text, study, file.string()); }) {}

  [[nodiscard]] const std::vector<toy_record>& saved() const { return saved_; }

  void add(const toy_record& toy) { journal_.add(toy_line(toy)); }

private:
  std::vector<toy_record> saved_;
  journal journal_;
};

} // namespace fusefit::detail
