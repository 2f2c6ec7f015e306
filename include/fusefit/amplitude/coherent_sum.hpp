#pragma once

#include <fusefit/amplitude/complex.hpp>
#include <fusefit/shapes/user.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace fusefit {

/// One term of a coherent sum.
struct amplitude_term {
  std::string name;             ///< for its fit fraction, and for plots
  complex_expression amplitude; ///< with its coefficient
};

/// The shape |Σ A|² in some observables. Fix one term's coefficient, since the normalisation removes any factor
/// that all have. Throws model_error if there is no term, or if two have one name.
pdf coherent_sum(const std::vector<observable>& observables, const std::vector<amplitude_term>& terms,
                 accuracy wanted = {});

/// ∫ |A|² / ∫ |Σ A|² for one term, as a function of the parameters; `fit_result::propagate` gives its error.
///
/// The integrals are those that normalise the sum in this model: over its region or sample, and with any efficiency
/// that it is multiplied by. Throws usage_error unless just one coherent sum of the model has such a term.
expression fit_fraction(const any_model& model, std::string_view term);

/// ∫ 2 Re(A B*) / ∫ |Σ A|² for two terms, likewise. The fractions of all terms and all pairs add up to 1.
expression interference_fraction(const any_model& model, std::string_view first, std::string_view second);

} // namespace fusefit
