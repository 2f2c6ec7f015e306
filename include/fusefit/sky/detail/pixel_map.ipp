#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/map_pixels.hpp>
#include <fusefit/sky/pixel_map.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline map_pixels tabulate_map(std::string name, const sky::map_layout& layout, const std::vector<double>& energies,
                               const std::function<double(double, sky::position)>& value) {
  auto places = std::make_shared<const equal_area_grid>(layout);
  const std::size_t planes = std::max<std::size_t>(energies.size(), 1);
  std::vector<float> values(planes * places->size(), std::numeric_limits<float>::quiet_NaN());
  double most = 0;
  for (std::size_t pixel = 0; pixel < places->size(); ++pixel) {
    const sky::position where = position_of(places->direction_at(places->centre_of(pixel)));
    for (std::size_t plane = 0; plane < planes && !std::isnan(where.ra); ++plane) {
      const double found = value(energies.empty() ? 0 : energies[plane], where);
      most = std::max(most, std::isfinite(found) ? std::abs(found) : 0);
      values[plane * places->size() + pixel] = static_cast<float>(found);
    }
  }
  if (most != 0 && !(most > 1e-30 && most < 1e38))
    throw data_error(concat("the values of map '", name, "' reach ", most,
                            ", which single precision does not hold: choose another unit"));
  return {std::move(name), std::move(places), energies, std::move(values)};
}

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE pixel_map::pixel_map(std::string name, const map_layout& layout,
                                    const std::function<double(position)>& value)
    : pixel_map(detail::tabulate_map(std::move(name), layout, {}, [&](double, position p) { return value(p); })) {}

FUSEFIT_INLINE pixel_map::pixel_map(std::string name, const map_layout& layout, const std::vector<double>& energies,
                                    const std::function<double(double, position)>& value)
    : pixel_map(detail::tabulate_map(std::move(name), layout, energies, value)) {
  (void)pixels_->energies();
}

FUSEFIT_INLINE pixel_map::pixel_map(detail::map_pixels pixels)
    : pixels_(std::make_shared<const detail::map_pixels>(std::move(pixels))) {}

FUSEFIT_INLINE const std::string& pixel_map::name() const { return pixels_->name(); }

FUSEFIT_INLINE std::size_t pixel_map::width() const { return pixels_->places().layout().width; }

FUSEFIT_INLINE std::size_t pixel_map::height() const { return pixels_->places().layout().height; }

FUSEFIT_INLINE std::vector<double> pixel_map::energies() const {
  return pixels_->is_cube() ? pixels_->energies().knots() : std::vector<double>{};
}

FUSEFIT_INLINE std::span<const float> pixel_map::values() const { return pixels_->values(); }

FUSEFIT_INLINE position pixel_map::position_of(std::size_t column, std::size_t row) const {
  if (column >= width() || row >= height())
    throw usage_error(detail::concat(pixels_->title(), " has no pixel in column ", column, " of row ", row));
  return detail::position_of(pixels_->places().direction_at(pixels_->places().centre_of(row * width() + column)));
}

FUSEFIT_INLINE double pixel_map::operator()(position where) const {
  pixels_->demand_image();
  return pixels_->value(pixels_->covered_at(detail::direction_of(where), "the position"));
}

FUSEFIT_INLINE double pixel_map::operator()(double energy, position where) const {
  const auto [plane, along] = pixels_->energies().locate(energy);
  const detail::pixel_stencil at = pixels_->covered_at(detail::direction_of(where), "the position");
  return detail::geometric_mix(pixels_->value(at, plane), pixels_->value(at, plane + 1), along);
}

} // namespace fusefit::sky
