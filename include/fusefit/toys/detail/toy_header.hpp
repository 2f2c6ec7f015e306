// The first lines of a checkpoint, which tell its study from any other. docs/toys.md gives the format.
#pragma once

#include <fusefit/detail/util/text.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A line of numbers: those to write, and whether those of a file say the same.
struct number_line {
  std::string label;
  std::function<std::vector<double>()> record;
  std::function<bool(std::span<const double>)> matches;
};

/// Numbers that another machine or release may give with other last digits.
class rounded_numbers {
public:
  static constexpr double tolerance = 1e-9;

  void add(const std::vector<double>& values, double absolute = 0, double relative = tolerance) {
    for (const double value : values) {
      values_.push_back(value);
      margins_.push_back(absolute + relative * std::abs(value));
    }
  }

  [[nodiscard]] number_line line(std::string label) const {
    return {std::move(label), [values = values_] { return values; },
            [*this](std::span<const double> found) { return matches(found); }};
  }

private:
  [[nodiscard]] bool matches(std::span<const double> found) const {
    if (found.size() != values_.size()) return false;
    for (std::size_t i = 0; i < found.size(); ++i)
      if (std::isfinite(found[i]) != std::isfinite(values_[i]) || std::abs(found[i] - values_[i]) > margins_[i])
        return false;
    return true;
  }

  std::vector<double> values_;
  std::vector<double> margins_;
};

/// What tells one study from another, in terms that do not depend on the machine or the release.
struct study_identity {
  std::uint64_t seed = 0;
  std::size_t parameters = 0;       ///< that are fitted
  std::string names{};              ///< of all parameters and observables, on one line
  std::string digest{};             ///< of the declarations, values and options, exactly
  std::string models{};             ///< the start of the generating and the fitted model's text, as JSON strings
  std::vector<number_line> lines{}; ///< format 1 has only the first
};

inline constexpr int toy_format = 3;

inline std::span<const number_line> lines_of(const study_identity& study, int format) {
  return std::span{study.lines}.first(format == 1 ? 1 : study.lines.size());
}

inline std::string header_of(const study_identity& study, int format = toy_format) {
  std::string text = concat("fusefit-toys ", format, "\nseed ", study.seed, "\nnames ", study.names, '\n');
  if (format >= 3) text += concat("declared ", study.digest, ' ', study.models, '\n');
  for (const number_line& line : lines_of(study, format))
    text += concat(line.label, ' ', join(line.record(), " "), '\n');
  return text;
}

inline bool line_matches(std::string_view text, const number_line& wanted) {
  const std::vector<std::string_view> words = split_at(text, ' ');
  std::vector<double> numbers;
  for (const std::string_view word : std::span{words}.subspan(1)) {
    const std::optional<double> number = parse<double>(word);
    if (!number) return false;
    numbers.push_back(*number);
  }
  return words.front() == wanted.label && wanted.matches(numbers);
}

inline constexpr std::size_t declared_line = 3;

/// The place of the first line after the header.
inline std::size_t end_of_header(std::span<const std::string_view> lines, int format = toy_format) {
  std::size_t end = format == 1 ? 4 : (format == 2 ? 5 : 6);
  while (format > 1 && end < lines.size() && lines[end].starts_with("probe ")) ++end;
  return end;
}

/// Whether a file's lines start with the header of this study. They do if it was declared just so; and they do if
/// it was written in another way, or rounded on another machine, but has the same names and numbers.
inline bool describes(std::span<const std::string_view> lines, const study_identity& study,
                      int format = toy_format) {
  const std::size_t end = end_of_header(lines, format);
  if (lines.size() < end || lines[2] != "names " + study.names) return false;
  if (format >= 3 && lines[declared_line].starts_with(concat("declared ", study.digest, ' '))) return true;
  const std::size_t first = format >= 3 ? declared_line + 1 : declared_line;
  return std::ranges::equal(lines.subspan(first, end - first), lines_of(study, format), line_matches);
}

/// How the models of a file were declared, if those of this study were not.
inline std::string other_models(std::span<const std::string_view> lines, const study_identity& study) {
  const std::string_view line = lines[declared_line];
  if (!line.starts_with("declared ") || line.ends_with(study.models)) return {};
  return concat("; its generating and fitted models are", line.substr(std::min(line.size(), line.find(" \""))),
                ", and those of this study are ", study.models);
}

} // namespace fusefit::detail
