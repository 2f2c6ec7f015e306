// NLL = Σ_j Npred_j - Σ_i ln Σ_j J_j(E_i) R_ij, as an ordinary likelihood, and what is read from its fit.
#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/likelihood.hpp>
#include <fusefit/sky/observation.hpp>

#include <vector>

namespace fusefit::sky {

/// The likelihood of photons whose energies are the dataset's first observable. They must have no weights, and each
/// must have a response to some source. Time and memory follow the responses that are not 0.
likelihood make_likelihood(const dataset& photons, const std::vector<component>& sources,
                           const backend& runs_on = {});

/// The same, with the responses that the observation's instrument gives to these sources.
likelihood make_likelihood(const observation& seen, const std::vector<source>& sources,
                           const backend& runs_on = {});

/// The photon flux in a band, with its error.
measurement integral_flux(const spectrum& flux, const fit_result& result, double lo, double hi);

/// Twice the rise of the minimised NLL when the source is removed, by setting the parameter of its amplitude to 0.
/// Infinite if some photon then has no source; NaN if that fit does not converge, or ends below the result.
double test_statistic(const likelihood& like, const fit_result& result, const spectrum& flux);

} // namespace fusefit::sky
