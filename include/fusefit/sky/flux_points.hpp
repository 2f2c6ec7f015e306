// A source's flux in each of some bands of energy.
#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/sky/observation.hpp>

#include <optional>
#include <string>
#include <vector>

namespace fusefit::sky {

/// The photon flux of a source in one band.
struct flux_point {
  std::string source{};        ///< its name
  interval band{};             ///< of energies
  double flux = 0;             ///< the likeliest that is 0 or more
  interval range{};            ///< in which the NLL is within 0.5 of its minimum, which is one sigma
  double upper_limit = 0;      ///< one-sided
  double test_statistic = 0;   ///< twice the rise of the NLL at a flux of 0
  bool is_limit = false;       ///< the source is faint here, so quote the upper limit
  double energy = 0;           ///< the band's geometric centre
  double density_per_flux = 0; ///< multiply a flux by this for dN/dE at that energy
};

/// How flux_points shapes a band, and when it gives a limit.
struct flux_point_options {
  std::optional<double> index{}; ///< of a power law within each band, in place of the fitted spectrum
  double faint_below = 4;        ///< the test statistic under which a point is a limit
  double confidence = 0.95;      ///< of the upper limits
};

/// Fits the flux of the source with this name anew between each pair of rising `edges`. All else is held as the
/// result has it, which must be a fit of these sources to this observation.
std::vector<flux_point> flux_points(const observation& seen, const std::vector<source>& sources,
                                    const fit_result& result, const std::string& name,
                                    const std::vector<double>& edges, const flux_point_options& options = {});

} // namespace fusefit::sky
