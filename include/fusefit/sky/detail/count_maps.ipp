#pragma once

#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/progress_bar.hpp>
#include <fusefit/inference/detail/pulls.hpp>
#include <fusefit/sky/detail/field_pixels.hpp>
#include <fusefit/sky/detail/fitted_field.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

namespace fusefit::detail {

/// The photons that a source gives to the part of a pixel that lies in the region. The pixel is cut into squares
/// that resolve the image and the region's edge, and each takes Gauss's two points each way.
inline double photons_in(const field_pixels& pixels, std::size_t pixel, const source_image& image,
                         const Eigen::VectorXd& of_rows) {
  const unit_vector centre = pixels.centre_of(pixel);
  const pixel_place middle = pixels.places().centre_of(pixel);
  const double grain = image.grain_near(centre, pixels.width() / sqrt_2);
  const double least = pixels.depth_of(centre) < pixels.width() ? 6 : 1;
  const int points = 2 * static_cast<int>(std::clamp(std::ceil(1.5 * pixels.width() / grain), least, 256.0));
  const auto offset = [&](int i) {
    const int square = i / 2;
    return (2 * square + 1 + (i % 2 == 0 ? -1 : 1) * std::numbers::inv_sqrt3) / points - 0.5;
  };
  double sum = 0;
  for (int i = 0; i < points; ++i)
    for (int j = 0; j < points; ++j)
      if (const unit_vector direction = pixels.places().direction_at({middle.x + offset(i), middle.y + offset(j)});
          pixels.depth_of(direction) >= 0)
        sum += of_rows.dot(image.pattern(direction));
  return sum * std::pow(pixels.width() / points, 2);
}

/// Pixels outside the region are NaN.
inline std::vector<double> residuals_around(const field_pixels& pixels, const std::vector<double>& counts,
                                            const std::vector<double>& model, double reach) {
  const auto side = static_cast<std::ptrdiff_t>(pixels.side());
  const auto most = static_cast<std::ptrdiff_t>(reach);
  std::vector<double> residuals(counts.size(), not_a_number);
  for (std::ptrdiff_t pixel = 0; pixel < std::ssize(counts); ++pixel) {
    if (std::isnan(counts[pixel])) continue;
    const std::ptrdiff_t row = pixel / side;
    const std::ptrdiff_t column = pixel % side;
    projected_bin joined;
    for (std::ptrdiff_t y = std::max(-most, -row); y <= std::min(most, side - 1 - row); ++y)
      for (std::ptrdiff_t x = std::max(-most, -column); x <= std::min(most, side - 1 - column); ++x)
        if (const std::ptrdiff_t other = pixel + y * side + x;
            static_cast<double>(x * x + y * y) <= reach * reach && !std::isnan(counts[other])) {
          joined.observed += counts[other];
          joined.expected += model[other];
        }
    residuals[pixel] = deviance_pull(joined);
  }
  return residuals;
}

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE count_maps map_counts(const observation& seen, const std::vector<source>& sources,
                                     const fit_result& result, const field_map_options& options) {
  using namespace detail;
  const parameter_point point = fitted_point(sources, result, "a map of counts");
  demand_unblinded(sources, "a map of the model");
  const field_pixels pixels{seen.circle(), options};
  const double reach = options.smoothing / options.pixel * (1 + 1e-9);
  if (!(reach >= 0 && reach < 51))
    throw usage_error(
        concat("the smoothing of residuals must be from 0 to 50 pixels, but is ", significant(reach, 4)));

  // A pixel belongs to the region if its nearest point does.
  std::vector<double> model(pixels.size(), not_a_number);
  for (std::size_t pixel = 0; pixel < model.size(); ++pixel) {
    const auto [x, y] = pixels.places().centre_of(pixel);
    const double middle = static_cast<double>(pixels.side() - 1) / 2;
    const pixel_place nearest{std::clamp(middle, x - 0.5, x + 0.5), std::clamp(middle, y - 0.5, y + 0.5)};
    if (pixels.depth_of(pixels.places().direction_at(nearest)) > -1e-12) model[pixel] = 0;
  }
  std::vector<double> counts = model;
  for (const unit_vector& direction : seen.directions()) ++counts[pixels.holding(direction)];

  progress_bar bar{options.progress, sources.size(), "sources in the map of the model"};
  for (const source& from : sources) {
    allow_interruption();
    const source_image image = image_of(seen, from, point);
    const std::vector<double> photons =
        point.evaluate(photons_of_rows(from.spectrum.formula(), image.rows, image.gain));
    const Eigen::VectorXd of_rows = Eigen::Map<const Eigen::VectorXd>{photons.data(), std::ssize(photons)};
    for (std::size_t pixel = 0; pixel < model.size(); ++pixel)
      if (!std::isnan(model[pixel])) model[pixel] += photons_in(pixels, pixel, image, of_rows);
    bar.add();
  }
  return {pixels.map_of("Counts", counts), pixels.map_of("Model", model),
          pixels.map_of("Residuals", residuals_around(pixels, counts, model, reach))};
}

} // namespace fusefit::sky
