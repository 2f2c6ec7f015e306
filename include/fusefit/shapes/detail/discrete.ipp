#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/states.hpp>
#include <fusefit/shapes/discrete.hpp>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// `declared` is in one category, and there is a chance for each of its windows.
inline pdf shape_of_chances(declaration declared, const std::vector<expression>& chances) {
  const category of{known_leaf{declared.over.front()}};
  const std::vector<std::string> labels = of.labels();
  if (chances.size() != labels.size())
    throw model_error(concat(declared.name, '(', of.name(), ") gives the chances of ", chances.size(),
                             " states, but the category has ", labels.size()));
  shape_formulas formulas{.density = {.factor = chances.back()}, .may_be_negative = true};
  for (std::size_t i = 0; i < chances.size(); ++i) {
    if (i + 1 < chances.size())
      formulas.density.factor = select(of.is(labels[i]), chances[i], formulas.density.factor);
    // What is left of 1 may be rounded to just below 0.
    formulas.needs.push_back(
        {chances[i], {-4 * epsilon, largest}, concat("the chance of state '", labels[i], "' must be 0 or more")});
  }
  return pdf{build_shape(std::move(declared), std::move(formulas))};
}

} // namespace detail

FUSEFIT_INLINE pdf state_fractions(const category& of, const std::vector<expression>& fractions) {
  std::vector<expression> chances = fractions;
  chances.emplace_back(1.0);
  for (const expression& fraction : fractions) chances.back() -= fraction;
  return detail::shape_of_chances({.name = "state_fractions", .over = {of}, .arguments = fractions}, chances);
}

FUSEFIT_INLINE pdf efficiency(const category& of, const std::string& pass, const expression& chance) {
  const double passing = detail::value_of_state(of, pass);
  if (!of.contains(passing))
    throw model_error(
        detail::concat("efficiency(", of.name(), "): the category has been cut from state '", pass, '\''));
  return detail::shape_of_chances({.name = "efficiency", .over = {of}, .arguments = {passing, chance}},
                                  passing == of.windows().front().lo ? std::vector{chance, 1 - chance}
                                                                     : std::vector{1 - chance, chance});
}

FUSEFIT_INLINE pdf asymmetry(const category& of, const expression& excess) {
  if (!(of.windows().front().lo < 0 && of.windows().back().lo > 0))
    throw model_error(detail::concat("asymmetry(", of.name(),
                                     ") needs a state with a negative number and one with a positive one"));
  return detail::shape_of_chances({.name = "asymmetry", .over = {of}, .arguments = {excess}},
                                  {(1 - excess) / 2, (1 + excess) / 2});
}

} // namespace fusefit
