#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/plot/figure.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace fusefit {

/// What the plot of a fit shows.
struct plot_options {
  std::size_t bins = 50; ///< of equal width
  std::vector<observable>
      cuts{};             ///< narrower windows of the other observables, or some states, as `tag.only({"B"})`
  bool log_y = false;     ///< a logarithmic axis for the events
  bool pulls = true;      ///< a panel below, with the signed root of each bin's share of the chi-square
  bool components = true; ///< the terms of the outermost sum, which `ff::named` labels, or of a coherent sum
  std::string title{};    ///< above the plot; none if empty
  std::optional<condition> where{}; ///< a cut of any form on the model's observables, such as `x * x + y * y < 1`
  double band = 0; ///< the half-width of a band about the fitted curve, in errors propagated linearly; none if 0
};

/// The events and the fitted model, projected on `x`. Give `x.within(...)` to zoom in. If `x` reaches beyond the
/// windows of a fit to sidebands, the curve goes on there, beside any events that `data` has.
figure plot(const any_model& model, const dataset& data, const fit_result& result, const observable& x,
            const plot_options& options = {});

/// What the plot of a fit in two observables shows.
struct map_options {
  std::size_t x_bins = 30;        ///< of equal width
  std::size_t y_bins = 30;        ///< likewise
  std::vector<observable> cuts{}; ///< narrower windows of the other observables
  std::string title{};            ///< above the plot; none if empty
};

/// Three maps over `x` and `y`: the events in each bin, the number that the fitted model expects, and the pulls.
figure plot(const any_model& model, const dataset& data, const fit_result& result, const observable& x,
            const observable& y, const map_options& options = {});

} // namespace fusefit
