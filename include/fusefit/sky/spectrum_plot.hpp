#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/sky/flux_points.hpp>
#include <fusefit/sky/observation.hpp>

#include <string>
#include <vector>

namespace fusefit::sky {

/// What else a plot of spectra shows. Units only label the axes, and convert nothing.
struct spectrum_plot_options {
  std::string energy_unit{};        ///< such as "MeV"
  std::string flux_unit{};          ///< of a photon flux, such as "cm⁻² s⁻¹"
  std::string title{};              ///< above the plot; none if empty
  std::vector<flux_point> points{}; ///< of any of the sources, drawn as bars or as upper limits
};

/// E² dN/dE of each source over a band, with its one-sigma band from the covariance. Throws a usage_error for a
/// diffuse_source, whose spectrum is only a factor.
figure plot(const std::vector<source>& sources, const fit_result& result, interval band,
            const spectrum_plot_options& options = {});

} // namespace fusefit::sky
