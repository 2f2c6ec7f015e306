#pragma once

#include <fusefit/io/detail/csv_fields.hpp>
#include <fusefit/model/detail/states.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace fusefit::detail {

/// The number of the state that a field names: by its label, or else by its number. Spreadsheets and pandas write
/// 1 and 0 as true and false.
inline std::optional<double> read_state(std::string_view field, const observable& category) {
  std::string label{field};
  for (std::size_t at = 0; (at = label.find("\"\"", at)) != std::string::npos; ++at) label.erase(at, 1);
  if (const std::optional<double> value = value_of_label(category, label)) return value;
  double value = not_a_number;
  if (const std::optional<field_number> number = read_number(field))
    value = number->value;
  else if (const std::string word = lower_case(field); word == "true" || word == "false")
    value = value_of_label(category, word).value_or(word == "true" ? 1 : 0);
  return can_hold(category, value) ? std::optional{value} : std::nullopt;
}

} // namespace fusefit::detail
