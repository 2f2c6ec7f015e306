#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/plot/fit_plot.hpp>

namespace fusefit {

/// A histogram and the fitted model in the same bins, summed over any other observables. Bins of unequal width are
/// scaled to the narrowest. The options' `bins` play no part, and `cuts` and `where` are a usage_error.
figure plot(const any_model& model, const binned_data& data, const fit_result& result, const observable& x,
            const plot_options& options = {});

} // namespace fusefit
