#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <vector>

namespace fusefit {

/// The logarithm of the normalised density at each event, at the declared values or those given in `at`.
///
/// It is -infinity where the density is 0, as it is outside the model's range. A negative density is an error.
std::vector<double> log_density(const any_model& model, const dataset& data, const std::vector<setting>& at = {});

} // namespace fusefit
