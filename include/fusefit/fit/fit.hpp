#pragma once

#include <fusefit/fit/options.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/likelihood.hpp>

namespace fusefit {

/// Minimises the NLL within the parameters' limits, and finds the errors. It changes neither the parameters nor the
/// caller's likelihood. Failure to converge is a status of the result, not an exception. Throws a data_error if
/// there are no events and the model has no yields.
fit_result fit(likelihood like, const fit_options& options = {});

/// Short for `fit(likelihood{model, data}, options)`.
fit_result fit(const any_model& model, const dataset& data, const fit_options& options = {});

} // namespace fusefit
