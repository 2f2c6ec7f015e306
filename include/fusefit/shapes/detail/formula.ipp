#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/shapes/detail/formula_parser.hpp>

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE expression detail::parse_in(const formula_context& context, std::string_view text) {
  return formula_parser{context, text}.whole();
}

FUSEFIT_INLINE bool detail::is_plain_identifier(std::string_view name) {
  return !name.empty() && is_ascii_letter(name.front()) &&
         std::ranges::all_of(name, [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_'; }) &&
         !find_formula_constant(name) && !formula_functions().contains(std::string{name});
}

FUSEFIT_INLINE expression parse_formula(std::string_view text, const std::vector<formula_name>& names) {
  std::unordered_map<std::string_view, expression> known;
  detail::formula_context context{[&](std::string_view name) {
    const auto found = known.find(name);
    return found != known.end() ? std::optional{found->second} : std::nullopt;
  }};
  for (const auto& [name, value] : names) {
    if (&known.try_emplace(name, value).first->second.root() != &value.root())
      throw model_error(detail::concat("a formula is given two different things named ", detail::excerpt(name)));
    context.by_place.push_back(value);
  }
  return detail::parse_in(context, text);
}

FUSEFIT_INLINE pdf parse_shape(const std::vector<observable>& over, std::string_view text,
                               const std::vector<formula_name>& names, accuracy wanted) {
  if (over.empty()) throw model_error("parse_shape needs at least one observable");
  std::vector<formula_name> all(over.begin(), over.end());
  detail::append(all, names);
  return pdf{
      detail::build_own_shape({.name = "shape",
                               .over = over,
                               .formula = {{.density = parse_formula(text, all), .accuracy = wanted.relative}}})};
}

} // namespace fusefit
