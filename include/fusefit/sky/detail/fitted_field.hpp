// A field's sources at the values that a fit found.
#pragma once

#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/sky/detail/source_response.hpp>

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// A fit must be valid, but for parameters that the photons do not determine: an absent source has no index.
inline void demand_minimum(const fit_result& result, const char* what) {
  if (result.status() != fit_status::not_positive_definite) demand_valid(result, what);
}

inline parameter_point fitted_point(const std::vector<sky::source>& sources, const fit_result& result,
                                    const char* what) {
  demand_minimum(result, what);
  if (sources.empty()) throw model_error("a source model needs at least one source");
  const std::vector<parameter> parameters = parameters_of_sources(sources);
  return {parameters, result.settings(parameters)};
}

inline void demand_unblinded(const std::vector<sky::source>& sources, const char* what) {
  for (const parameter& p : parameters_of_sources(sources))
    if (p.blinded())
      throw usage_error(concat("parameter '", p.name(), "' is blinded, and ", what, " would show it"));
}

/// dN/dE at each photon's energy.
inline std::vector<double> spectrum_at_photons(const spectrum_formula& flux, const sky::observation& seen,
                                               const parameter_point& point) {
  const observable& energy = seen.photons().observables().front();
  const event_function at{{flux.at_log(log(energy)).value()}, point, evaluation::careful};
  return at(seen.photons(), seen.photons().size()).front();
}

/// The density of photons that the sources give at each photon, but for any that is `left_out`.
inline std::vector<double> rates_at_photons(const sky::observation& seen, const std::vector<sky::source>& sources,
                                            const parameter_point& point, const sky::source* left_out = nullptr) {
  std::vector<double> rates(seen.photons().size());
  for (const sky::source& from : sources) {
    if (&from == left_out) continue;
    const std::vector<double> flux = spectrum_at_photons(from.spectrum.formula(), seen, point);
    for (const auto [photon, value] : response_to(seen, from, point).responses)
      rates[photon] += value * flux[photon];
  }
  for (std::size_t photon = 0; photon < rates.size(); ++photon)
    if (!(rates[photon] >= 0))
      throw usage_error(concat("the other sources have a density of ", significant(rates[photon], 4), " at photon ",
                               photon, ": give their fluxes .min = 0"));
  return rates;
}

} // namespace fusefit::detail
