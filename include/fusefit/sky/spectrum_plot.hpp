#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/sky/observation.hpp>

#include <string>
#include <vector>

namespace fusefit::sky {

/// The words on a plot of spectra. Units only label the axes, and convert nothing.
struct spectrum_plot_options {
  std::string energy_unit{}; ///< such as "MeV"
  std::string flux_unit{};   ///< of a photon flux, such as "cm⁻² s⁻¹"
  std::string title{};       ///< above the plot; none if empty
};

/// E² dN/dE of each source over a band, with its one-sigma band from the covariance.
figure plot(const std::vector<source>& sources, const fit_result& result, interval band,
            const spectrum_plot_options& options = {});

} // namespace fusefit::sky
