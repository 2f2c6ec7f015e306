// Maps of a fitted field: counts, model, residuals and test statistic.
#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/sky/observation.hpp>

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

namespace fusefit::sky {

/// How the maps of a field are made. Each is a square around the region, and is NaN outside it.
struct field_map_options {
  double pixel = 0.1;                        ///< in degrees; a map has at most 1001 pixels along each side
  sky::frame frame = sky::frame::equatorial; ///< whose north is up
  double smoothing = 0.2;                    ///< residuals join the pixels within so many degrees, up to 50 pixels
  double index = 2;                          ///< of the power law of the source that the test statistic tries
  std::size_t threads = 0;                   ///< for the test statistic; 0 for all
  std::ostream* progress = nullptr;          ///< where to draw a progress bar
};

/// What a fit leaves of the photons.
struct count_maps {
  pixel_map counts;    ///< the photons in each pixel
  pixel_map model;     ///< those that the sources predict there
  pixel_map residuals; ///< the excess around each pixel in sigmas, as the signed root of the Poisson deviance
};

/// The result must be a fit of these sources to this observation, and they must have no blinded parameter.
count_maps map_counts(const observation& seen, const std::vector<source>& sources, const fit_result& result,
                      const field_map_options& options = {});

/// Twice the fall of the NLL when a point source is added at the centre of each pixel. Its flux is fitted, and the
/// sources are held as the result has them. Leave one out of the list to see it on the map.
pixel_map map_test_statistic(const observation& seen, const std::vector<source>& sources, const fit_result& result,
                             const field_map_options& options = {});

/// The words on a picture of maps.
struct map_plot_options {
  std::string title{}; ///< above the plot; none if empty
};

/// Images side by side under their names, all over the area of the first. One with negative values has a colour for
/// each sign. Each has at most 1001 pixels along a side.
figure plot(const std::vector<pixel_map>& images, const map_plot_options& options = {});

} // namespace fusefit::sky
