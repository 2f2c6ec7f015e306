#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/plot/figure.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace fusefit {

/// What the plot of a fit shows.
struct plot_options {
  std::size_t bins = 50;          ///< of equal width
  std::vector<observable> cuts{}; ///< narrower windows of the other observables
  bool log_y = false;             ///< a logarithmic axis for the events
  bool pulls = true;              ///< a panel below, with the signed root of each bin's share of the chi-square
  bool components = true; ///< the terms of the outermost sum, which `ff::named` labels, or of a coherent sum
  std::string title{};    ///< above the plot; none if empty
};

/// The events and the fitted model, projected on `x`. Give `x.within(...)` to zoom in.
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
