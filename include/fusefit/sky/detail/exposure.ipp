#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/map_pixels.hpp>
#include <fusefit/sky/exposure.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE exposure::exposure(std::span<const double> energies, std::span<const double> values)
    : energies_(energies, true, "the exposure's energies"), values_(values.begin(), values.end()) {
  detail::check_table_values(values, energies.size(), "the exposure");
}

FUSEFIT_INLINE exposure::exposure(const pixel_map& cube) : energies_(cube.pixels().energies()), cube_(cube) {
  const std::size_t size = cube.width() * cube.height();
  for (std::size_t plane = 0; plane < energies().size(); ++plane) {
    float most = 0;
    for (const float value : cube.values().subspan(plane * size, size)) most = std::max(most, value);
    values_.push_back(most);
  }
}

FUSEFIT_INLINE double exposure::operator()(double energy) const {
  if (cube_) throw usage_error("this exposure varies over the sky: use exposure.at(position)");
  const auto [i, along] = energies_.locate(energy);
  return std::lerp(values_[i], values_[i + 1], along);
}

FUSEFIT_INLINE exposure exposure::at(position where) const {
  if (!cube_) return *this;
  const detail::pixel_stencil there = cube()->covered_at(detail::direction_of(where), "the position");
  std::vector<double> found;
  for (std::size_t plane = 0; plane < energies().size(); ++plane) found.push_back(cube()->amount(there, plane));
  return {energies(), found};
}

} // namespace fusefit::sky
