#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/model/compose.hpp>

#include <vector>

namespace fusefit {

/// The model's integral over some windows, as a function of its parameters: a number of events if it has yields,
/// else a fraction. The windows may lie outside those of the fit, as a signal region does between its sidebands.
expression integral(const any_model& model, const std::vector<observable>& windows);

/// The same at the fitted values, with its propagated error: `integral(model, result, {m.within({{5.2, 5.4}})})`.
measurement integral(const any_model& model, const fit_result& result, const std::vector<observable>& windows);

} // namespace fusefit
