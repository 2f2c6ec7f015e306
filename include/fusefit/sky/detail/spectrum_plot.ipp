#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/spectrum_plot.hpp>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE figure plot(const std::vector<source>& sources, const fit_result& result, interval band,
                           const spectrum_plot_options& options) {
  using namespace detail;
  check_band(band);
  demand_valid(result, "a plot of spectra");
  const std::string both_units =
      options.energy_unit.empty() || options.flux_unit.empty() ? "" : options.energy_unit + ' ' + options.flux_unit;
  chart shown{options.title,
              {.label = with_unit("Energy", options.energy_unit), .logarithmic = true, .range = band},
              {.label = with_unit("E² dN/dE", both_units), .logarithmic = true}};
  double highest = 0;
  for (const source& from : sources) {
    if (is_blinded({from.spectrum(band.lo)}))
      throw usage_error(
          concat("the spectrum of source '", from.name, "' has a blinded parameter, which its plot would show"));
    series curve{from.name, series::style::line, 1 + shown.layers.size() / 2};
    series errors{from.name + " ±1σ", series::style::band, curve.colour, {}, false};
    for (int i = 0; i <= 60; ++i) {
      const double energy = band.lo * std::pow(band.hi / band.lo, i / 60.0);
      const auto [value, error] = result.propagate(energy * energy * from.spectrum(energy));
      const double ratio = value > 0 ? std::exp(error / value) : 1; // the error of the logarithm
      curve.marks.push_back({energy, value});
      errors.marks.push_back({energy, value, {energy, energy}, {value / ratio, value * ratio}});
      highest = std::max(highest, value);
    }
    append(shown.layers, {curve, errors});
  }
  shown.y.floor = 1e-6 * highest;
  return figure{std::move(shown)};
}

} // namespace fusefit::sky
