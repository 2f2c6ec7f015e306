// The fields of one CSV record, and the numbers in them.
#pragma once

#include <fusefit/detail/util/text.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

inline constexpr char any_blanks = ' ';    ///< as a separator: any run of spaces and tabs
inline constexpr char no_separator = '\n'; ///< a file of one column

/// Also takes off the no-break spaces and byte-order marks that spreadsheets leave.
inline std::string_view trim_field(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    for (const std::string_view blank : {"\xC2\xA0", "\xEF\xBB\xBF"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

enum class split_result : std::uint8_t { complete, open_quote, text_after_quote };

/// Fields lose their outer quotes and blanks; a doubled quote inside one stays doubled.
inline split_result split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  if (separator == any_blanks) line = trim(line);
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const auto separates = [&](char c) { return separator == any_blanks ? is_blank(c) : c == separator; };
  for (std::size_t at = 0;; ++at) {
    while (at < line.size() && is_blank(line[at]) && (separator != '\t' || line[at] == ' ')) ++at;
    const std::size_t start = at;
    const bool quoted = at < line.size() && line[at] == '"';
    while (at < line.size() && line[at] == '"') {
      at = line.find('"', at + 1);
      if (at++ == std::string_view::npos) return split_result::open_quote;
    }
    const std::size_t closed = at;
    while (at < line.size() && !separates(line[at])) ++at;
    const std::string_view rest = trim_field(line.substr(closed, at - closed));
    if (quoted && !rest.empty()) return split_result::text_after_quote;
    fields.push_back(quoted ? trim_field(line.substr(start + 1, closed - start - 2)) : rest);
    if (at >= line.size()) return split_result::complete;
  }
}

struct field_number {
  double value = 0;
  char mark = 0;               ///< '.' or ',' if it has one
  bool like_thousands = false; ///< as 1,234 is
};

/// Reads a number with a decimal point or comma.
inline std::optional<field_number> read_number(std::string_view field) {
  const bool negative = field.starts_with('-') || field.starts_with("\xE2\x88\x92"); // also the typographic minus
  if (negative || field.starts_with('+')) field.remove_prefix(field.front() == '\xE2' ? 3 : 1);
  if (field.starts_with('-')) return std::nullopt;
  const std::size_t mark = field.find_first_of(".,");
  field_number number;
  std::string respelt;
  if (mark != std::string_view::npos) {
    number.mark = field[mark];
    number.like_thousands = mark >= 1 && mark <= 3 && field.size() == mark + 4 && field.front() != '0' &&
                            field.find_first_of("eE") == std::string_view::npos;
    if (number.mark == ',') field = respelt.assign(field).replace(mark, 1, ".");
  }
  const std::optional<double> value = parse<double>(field);
  if (!value) return std::nullopt;
  number.value = negative ? -*value : *value;
  return number;
}

} // namespace fusefit::detail
