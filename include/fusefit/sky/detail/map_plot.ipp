#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/field_pixels.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// An image's nearest pixels to those of a grid, by their offsets in degrees to the east and north of its centre.
inline colour_map colours_of(const map_pixels& image, const equal_area_grid& shown) {
  image.demand_image();
  const sky::map_layout& layout = shown.layout();
  colour_map colours{.name = image.name()};
  interval values{0, 0};
  for (std::size_t pixel = 0; pixel < shown.size(); ++pixel) {
    const pixel_place place = shown.centre_of(pixel);
    const pixel_stencil around = image.stencil_at(shown.direction_at(place));
    const auto nearest = std::ranges::max_element(around.weights) - around.weights.begin();
    const double value = around.is_covered ? image.values()[around.pixels[nearest]] : not_a_number;
    if (std::isnan(value)) continue;
    const double east = (static_cast<double>(layout.width) / 2 - place.x) * layout.pixel;
    const double north = (place.y - static_cast<double>(layout.height) / 2) * layout.pixel;
    colours.cells.push_back({{east - layout.pixel, east}, {north, north + layout.pixel}, value});
    if (std::isfinite(value)) values = {std::min(values.lo, value), std::max(values.hi, value)};
  }
  const double most = values.width() > 0 ? magnitude(values).hi : 1;
  colours.range = {values.lo < 0 ? -most : 0, most};
  colours.is_stretched = values.lo == 0;
  return colours;
}

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE figure plot(const std::vector<pixel_map>& images, const map_plot_options& options) {
  using namespace detail;
  if (images.empty()) throw usage_error("a picture of maps needs at least one");
  const map_layout& layout = images.front().pixels().places().layout();
  const std::size_t side = std::max(layout.width, layout.height);
  if (side > longest_map_side)
    throw usage_error(
        concat("a picture of a map has at most ", longest_map_side, " pixels along each side, not ", side));
  const double half = static_cast<double>(side) * layout.pixel / 2;
  const bool galactic = layout.frame == frame::galactic;
  const auto [longitude, latitude] = position_of(into(layout.frame, direction_of(layout.centre)));
  const auto rounded = [](double angle) { return std::fmod(std::round(1000 * angle) / 1000, 360) + 0.0; };
  chart shown{.title = options.title,
              .x = {.label = concat("Degrees east of ", galactic ? "l" : "RA", " = ", rounded(longitude), "°"),
                    .range = interval{-half, half},
                    .is_reversed = true},
              .y = {.label = concat("Degrees north of ", galactic ? "b" : "Dec", " = ", rounded(latitude), "°"),
                    .range = interval{-half, half}}};
  const equal_area_grid places{layout};
  for (const pixel_map& image : images) shown.maps.push_back(colours_of(image.pixels(), places));
  return figure{std::move(shown)};
}

} // namespace fusefit::sky
