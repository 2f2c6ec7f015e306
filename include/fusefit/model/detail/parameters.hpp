// Lists of parameters.
#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/model/parameter.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

inline parameter as_parameter(const expression& leaf) { return parameter{known_leaf{leaf}}; }

/// Throws unless the parameter can have this value.
void check_value(const parameter& p, double value);

/// The parameters of some expressions, in order of first appearance. Throws if two have one name.
std::vector<parameter> parameters_of(const std::vector<expression>& formulas);

/// Throws if it is not among them.
std::size_t place_of(const std::vector<parameter>& parameters, const parameter& p);

/// The declared values, except where a setting gives another.
std::vector<double> values_of(const std::vector<parameter>& parameters, const std::vector<setting>& settings = {});

/// Whether any of some formulas depends on a blinded parameter.
inline bool is_blinded(const std::vector<expression>& formulas) {
  return std::ranges::any_of(parameters_of(formulas), &parameter::blinded);
}

} // namespace fusefit::detail
