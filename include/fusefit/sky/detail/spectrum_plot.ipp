#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/morphology.hpp>
#include <fusefit/sky/spectrum_plot.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A source's measured points and its upper limits, as E² dN/dE.
inline std::vector<series> point_layers(const std::vector<sky::flux_point>& points, const series& curve) {
  std::vector<series> layers{{curve.name + " points", series::style::points, curve.colour, {}, false, true},
                             {curve.name + " upper limits", series::style::limits, curve.colour, {}, false}};
  for (const sky::flux_point& p : points) {
    if (p.source != curve.name) continue;
    const double unit = p.energy * p.energy * p.density_per_flux;
    if (p.is_limit)
      layers[1].marks.push_back({p.energy, unit * p.upper_limit, p.band});
    else
      layers[0].marks.push_back({p.energy, unit * p.flux, p.band, {unit * p.range.lo, unit * p.range.hi}});
  }
  std::erase_if(layers, [](const series& layer) { return layer.marks.empty(); });
  return layers;
}

} // namespace fusefit::detail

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
  for (const flux_point& point : options.points)
    if (std::ranges::find(sources, point.source, &source::name) == sources.end())
      throw usage_error(concat("there are flux points of source '", point.source, "', which is not in the plot"));
  for (std::size_t colour = 1; const source& from : sources) {
    demand_own_spectrum(from, "spectrum to plot");
    if (is_blinded({from.spectrum(band.lo)}))
      throw usage_error(
          concat("the spectrum of source '", from.name, "' has a blinded parameter, which its plot would show"));
    series curve{from.name, series::style::line, colour++};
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
    append(shown.layers, point_layers(options.points, curve));
  }
  shown.y.floor = 1e-6 * highest;
  return figure{std::move(shown)};
}

} // namespace fusefit::sky
