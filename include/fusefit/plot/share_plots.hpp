// How the events divide among the states of a category, along an observable.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/category.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/plot/figure.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace fusefit {

/// What the plot of an efficiency or an asymmetry shows.
struct share_options {
  std::size_t bins = 20;          ///< of equal width
  std::vector<observable> cuts{}; ///< narrower windows of any of the dataset's observables
  double period = 0;              ///< if not 0, the plot is folded: it is along x modulo this
  double band = 0;                ///< the half-width of a band about the fit, in errors; none if 0
  bool pulls = true;              ///< a panel below, with each bin's distance from the fit in errors
  std::string title{};            ///< above the plot; none if empty
};

/// The share of the events in each bin of `x` that are in some states, given as `cut.only({"pass"})`. The fit is
/// the mean, over the bin's own events, of the model's chance of those states. So `x` may be a condition of the
/// model.
figure plot_efficiency(const any_model& model, const dataset& data, const fit_result& result, const observable& x,
                       const category& passing, const share_options& options = {});

/// The same for (N+ - N-) / (N+ + N-), which count the events whose `tag` is positive and negative.
figure plot_asymmetry(const any_model& model, const dataset& data, const fit_result& result, const observable& x,
                      const category& tag, const share_options& options = {});

} // namespace fusefit
