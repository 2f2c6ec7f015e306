// Recognises the header of a CSV file by the names that are wanted from it, and learns the separator from that.
#pragma once

#include <fusefit/io/detail/csv_fields.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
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

inline csv_header read_header(std::string_view text, char separator, bool is_given,
                              const std::vector<std::string>& wanted) {
  csv_header header{.text = std::string{text}, .separator = separator};
  std::vector<std::string_view> fields;
  if (split_fields(text, separator, fields) != split_result::complete) fields.clear();
  // One column has no separator unless it is given, so that a comma in its rows can be a decimal comma.
  if (fields.size() < 2 && separator != no_separator && !is_given) fields.clear();
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  header.width = fields.size();
  for (const std::string& name : wanted) {
    const bool exact = std::ranges::find(fields, name) != fields.end();
    const auto matches = [&](std::string_view field) {
      return exact ? field == name : lower_case(field) == lower_case(name);
    };
    const auto found = std::ranges::find_if(fields, matches);
    if (found != fields.end())
      header.places.push_back(static_cast<std::size_t>(found - fields.begin()));
    else if (header.missing.empty())
      header.missing = name;
    if (std::ranges::count_if(fields, matches) > 1) header.repeated = name;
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

} // namespace fusefit::detail
