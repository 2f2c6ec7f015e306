#pragma once

#include <fusefit/fit/options.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/likelihood.hpp>

namespace fusefit {

/// Minimises the NLL and finds the errors. Failure to converge is a status of the result, not an exception.
fit_result fit(likelihood like, const fit_options& options = {});

fit_result fit(const any_model& model, const dataset& data, const fit_options& options = {});

} // namespace fusefit
