#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/probability.hpp>
#include <fusefit/sky/detail/fitted_field.hpp>
#include <fusefit/sky/detail/one_flux.hpp>
#include <fusefit/sky/flux_points.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE std::vector<flux_point> flux_points(const observation& seen, const std::vector<source>& sources,
                                                   const fit_result& result, const std::string& name,
                                                   const std::vector<double>& edges,
                                                   const flux_point_options& options) {
  using namespace detail;
  const parameter_point point = fitted_point(sources, result, "a flux point");
  const auto target = std::ranges::find(sources, name, &source::name);
  if (target == sources.end()) throw usage_error(concat("no source is named '", name, '\''));
  demand_own_spectrum(*target, "flux points");
  demand_unblinded({*target}, "flux points");
  demand_probability(options.confidence, 0.5, "the confidence of an upper limit");
  (void)grid{edges, true, "the list of edges of the flux points"};
  if (edges.front() < seen.band().lo || edges.back() > seen.band().hi)
    throw usage_error(concat("the flux points span [", edges.front(), ", ", edges.back(),
                             "], but the photons were kept in ", range_text(seen.photons().observables().front())));

  const std::vector<double> others = rates_at_photons(seen, sources, point, &*target);
  source_response own = response_to(seen, *target, point);
  const spectrum shape = options.index ? power_law(1.0, *options.index, at_pivot(edges.front())) : target->spectrum;
  std::vector<flux_point> points;
  for (std::size_t k = 0; k + 1 < edges.size(); ++k) {
    const interval band = own.exposed.band = {edges[k], edges[k + 1]};
    const double energy = std::sqrt(band.lo) * std::sqrt(band.hi);
    const spectrum_formula unit = shape.formula().of_unit_flux(band);
    const std::vector<double> found =
        point.evaluate({unit.integral(own.exposed), unit.at_log(std::log(energy)).value()});
    if (!(found[0] > 0 && found[0] < infinity))
      throw model_error(
          concat("a flux of source '", name, "' in the band [", band.lo, ", ", band.hi, "] predicts ", found[0],
                 " photons: it is out of sight, or its spectrum is too steep and needs the option .index"));
    const std::vector<double> densities = spectrum_at_photons(unit, seen, point);
    std::vector<double> ratios;
    for (const auto [photon, value] : own.responses)
      if (const double e = seen.energies()[photon];
          band.contains(e) && (e < band.hi || k + 2 == edges.size()) && value * densities[photon] > 0)
        ratios.push_back(others[photon] / (value * densities[photon]));
    const one_flux flux{ratios, found[0]};
    points.push_back({name,
                      band,
                      flux.best(),
                      {flux.below(1), flux.above(1)},
                      flux.above(sigmas_at_tail(std::log1p(-options.confidence))),
                      flux.test_statistic(),
                      flux.test_statistic() < options.faint_below,
                      energy,
                      found[1]});
  }
  return points;
}

} // namespace fusefit::sky
