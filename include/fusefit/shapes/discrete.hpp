// Densities in a category alone. An observable among their arguments makes them conditional on it.
#pragma once

#include <fusefit/model/category.hpp>
#include <fusefit/model/compose.hpp>

#include <string>
#include <vector>

namespace fusefit {

/// The chances of a category's states, by rising number. The last state is not listed, and has what is left of 1.
pdf state_fractions(const category& of, const std::vector<expression>& fractions);

/// The `chance`, from 0 to 1, that a category of two states is in the one that is labelled `pass`.
pdf efficiency(const category& of, const std::string& pass, const expression& chance);

/// (1 ± `excess`) / 2 for a category of two states: plus for that whose number is positive, and minus for that
/// whose number is negative.
pdf asymmetry(const category& of, const expression& excess);

} // namespace fusefit
