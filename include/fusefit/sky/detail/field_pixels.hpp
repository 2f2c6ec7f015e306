// The pixels of the maps of a region.
#pragma once

#include <fusefit/sky/detail/map_pixels.hpp>
#include <fusefit/sky/field_maps.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t longest_map_side = 1001;

class field_pixels {
public:
  field_pixels(const sky::region& circle, const sky::field_map_options& options)
      : centre_(direction_of(circle.centre)), radius_(chord_of(circle.radius)), width_(options.pixel * degree) {
    const double side = 2 * std::ceil(radius_ / width_ - 0.5) + 1;
    if (!(options.pixel > 0 && side <= longest_map_side))
      throw usage_error(concat("a map has at most ", longest_map_side, " pixels along each side, which pixels of ",
                               options.pixel, " degrees do not allow"));
    side_ = static_cast<std::size_t>(side);
    places_ = std::make_shared<const equal_area_grid>(
        sky::map_layout{circle.centre, options.pixel, side_, side_, options.frame});
  }

  [[nodiscard]] const pixel_grid& places() const { return *places_; }
  [[nodiscard]] std::size_t side() const { return side_; }
  [[nodiscard]] std::size_t size() const { return side_ * side_; }
  /// Of one, in radians.
  [[nodiscard]] double width() const { return width_; }

  [[nodiscard]] unit_vector centre_of(std::size_t pixel) const {
    return places_->direction_at(places_->centre_of(pixel));
  }

  /// How far a direction lies inside the region, as a chord. It is negative or NaN outside.
  [[nodiscard]] double depth_of(const unit_vector& direction) const {
    return radius_ - chord_between(centre_, direction);
  }

  /// The one that holds a direction in the region.
  [[nodiscard]] std::size_t holding(const unit_vector& direction) const {
    const auto [x, y] = places_->place_of(direction);
    const auto nearest = [&](double along) {
      return static_cast<std::size_t>(std::clamp(std::round(along), 0.0, static_cast<double>(side_ - 1)));
    };
    return nearest(y) * side_ + nearest(x);
  }

  [[nodiscard]] sky::pixel_map map_of(std::string name, const std::vector<double>& values) const {
    std::vector<float> rounded;
    for (const double value : values) rounded.push_back(static_cast<float>(value));
    return sky::pixel_map{map_pixels{std::move(name), places_, {}, std::move(rounded)}};
  }

private:
  unit_vector centre_;
  double radius_;
  double width_;
  std::size_t side_ = 0;
  std::shared_ptr<const equal_area_grid> places_;
};

} // namespace fusefit::detail
