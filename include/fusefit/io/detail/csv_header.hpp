// Reads one line as a header: which of the wanted names it has, and with which separator.
#pragma once

#include <fusefit/detail/util/name_index.hpp>
#include <fusefit/io/detail/csv_fields.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct csv_header {
  std::size_t line = 0;
  std::string text{};
  char separator = ',';
  std::size_t width = 0;             ///< fields up to the last that has a name
  std::vector<std::size_t> places{}; ///< of the wanted names that it has
  std::string missing{};             ///< the first wanted name that it lacks
  std::string repeated{};            ///< a wanted name that it has twice
};

/// The names in a line, without the empty ones at its end. None if this cannot be its separator.
inline std::vector<std::string_view> header_fields(std::string_view text, char separator, bool is_given) {
  std::vector<std::string_view> fields;
  if (split_fields(text, separator, fields) != split_result::complete) return {};
  // One column has no separator unless it is given, so that a comma in its rows can be a decimal comma.
  if (fields.size() < 2 && separator != no_separator && !is_given) return {};
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

/// A wanted name is looked for as it is spelt, and failing that in any letter case.
inline csv_header read_header(std::string_view text, char separator, bool is_given,
                              const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  std::vector<std::string> lowered;
  for (const std::string_view field : header_fields(text, separator, is_given)) {
    names.emplace_back(field);
    lowered.push_back(lower_case(field));
  }
  csv_header header{.text = std::string{text}, .separator = separator, .width = names.size()};
  const name_index as_spelt{std::move(names)};
  const name_index in_any_case{std::move(lowered)};
  for (const std::string& name : wanted) {
    name_index::match found = as_spelt.find(name);
    if (found.count == 0) found = in_any_case.find(lower_case(name));
    if (found.count != 0)
      header.places.push_back(found.place);
    else if (header.missing.empty())
      header.missing = name;
    if (found.count > 1) header.repeated = name;
  }
  return header;
}

/// The reading of a line that has the most wanted names. The line may be a comment, as NumPy writes its headers.
inline csv_header best_header(std::string_view text, char separator, const std::vector<std::string>& wanted) {
  csv_header best;
  const auto consider = [&](std::string_view names) {
    for (const char candidate : {'\t', ';', ',', no_separator, any_blanks}) {
      if (separator != 0 && candidate != separator) continue;
      csv_header header = read_header(names, candidate, separator != 0, wanted);
      if (best.text.empty() || header.places.size() > best.places.size()) best = std::move(header);
    }
  };
  if (trim(text).starts_with('#') && trim(text).find_first_of(",;\t") != 1) consider(trim(text).substr(1));
  consider(text);
  return best;
}

/// Whether a line below this header is empty or a comment. A comment needs a blank after its '#', so that "#N/A" is
/// not skipped as one.
inline bool holds_no_event(std::string_view line, const csv_header& header) {
  const std::string_view text = trim_field(line);
  if (header.width == 1 && text == R"("")") return false; // how pandas writes a missing value in one column
  return text.find_first_not_of(",; \t\"\x1a") == std::string_view::npos || text == "#" || text.starts_with("# ");
}

} // namespace fusefit::detail
