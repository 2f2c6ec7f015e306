// Where the pixels of a map lie on the sky.
#pragma once

#include <fusefit/detail/util/polymorphic.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/pixel_map.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// A place on a map. The centres of the pixels lie at whole numbers, from 0.
struct pixel_place {
  double x = 0;
  double y = 0;
};

class pixel_grid : public polymorphic {
public:
  /// NaN where the projection does not reach.
  [[nodiscard]] virtual pixel_place place_of(const unit_vector& direction) const = 0;
  /// NaN off the sky.
  [[nodiscard]] virtual unit_vector direction_at(pixel_place place) const = 0;
  /// Its size and frame, and the nearest that equal pixels come to it.
  [[nodiscard]] virtual const sky::map_layout& layout() const = 0;
  /// The lines of a FITS header that describe it.
  [[nodiscard]] virtual std::vector<std::string> cards() const = 0;
  /// Whether its last column lies next to its first.
  [[nodiscard]] virtual bool is_closed() const { return false; }

  [[nodiscard]] std::size_t size() const { return layout().width * layout().height; }

  /// Pixels are numbered row by row.
  [[nodiscard]] pixel_place centre_of(std::size_t pixel) const {
    const std::size_t row = pixel / layout().width;
    return {static_cast<double>(pixel % layout().width), static_cast<double>(row)};
  }

  [[nodiscard]] bool covers(pixel_place p) const {
    constexpr double half = 0.5 + 1e-6;
    return p.x >= -half && p.y >= -half && p.x <= static_cast<double>(layout().width - 1) + half &&
           p.y <= static_cast<double>(layout().height - 1) + half;
  }

  /// That of a pixel, in steradians; 0 off the sky.
  [[nodiscard]] double solid_angle_at(pixel_place p) const {
    const auto step = [&](double x, double y) {
      const unit_vector to = direction_at({p.x + x / 4, p.y + y / 4});
      const unit_vector from = direction_at({p.x - x / 4, p.y - y / 4});
      return unit_vector{2 * (to[0] - from[0]), 2 * (to[1] - from[1]), 2 * (to[2] - from[2])};
    };
    const unit_vector along = step(1, 0);
    const unit_vector up = step(0, 1);
    const double squared = dot(along, along) * dot(up, up) - std::pow(dot(along, up), 2);
    return squared > 0 ? std::sqrt(squared) : 0;
  }
};

/// Lambert's zenithal projection, in which the distance from the centre is the chord.
class equal_area_grid final : public pixel_grid {
public:
  static constexpr std::size_t longest_side = 4096;

  explicit equal_area_grid(const sky::map_layout& layout)
      : layout_(layout), centre_(position_of(into(layout.frame, direction_of(layout.centre)))),
        axes_(triad::at(centre_)), side_(layout.pixel * degree),
        middle_{(static_cast<double>(layout.width) - 1) / 2, (static_cast<double>(layout.height) - 1) / 2} {
    if (!(layout.pixel > 0 && layout.pixel <= 90))
      throw usage_error(concat("a map's pixel must be above 0 and at most 90 degrees, but is ", layout.pixel));
    for (const std::size_t side : {layout.width, layout.height})
      if (side == 0 || side > longest_side)
        throw usage_error(concat("a map has from 1 to ", longest_side, " pixels along each side, not ", side));
    for (unit_vector& axis : axes_.axes) axis = out_of(layout.frame, axis);
  }

  [[nodiscard]] pixel_place place_of(const unit_vector& direction) const override {
    const auto [out, east, north] = axes_.parts_of(direction);
    const double stretch = out > -1 + 1e-9 ? std::sqrt(2 / (1 + out)) / side_ : not_a_number;
    return {middle_.x - east * stretch, middle_.y + north * stretch};
  }

  [[nodiscard]] unit_vector direction_at(pixel_place place) const override {
    return axes_.offset_by((middle_.x - place.x) * side_, (place.y - middle_.y) * side_);
  }

  [[nodiscard]] const sky::map_layout& layout() const override { return layout_; }

  [[nodiscard]] std::vector<std::string> cards() const override {
    const bool galactic = layout_.frame == sky::frame::galactic;
    std::vector<std::string> lines{galactic ? "CTYPE1  = 'GLON-ZEA'" : "CTYPE1  = 'RA---ZEA'",
                                   galactic ? "CTYPE2  = 'GLAT-ZEA'" : "CTYPE2  = 'DEC--ZEA'", "CUNIT1  = 'deg'",
                                   "CUNIT2  = 'deg'"};
    if (!galactic) lines.emplace_back("RADESYS = 'ICRS'");
    const auto add = [&](const char* key, double value) {
      lines.push_back(concat(pad_right(key, 8), "= ", pad_left(decimals(value, 15), 20)));
    };
    add("CRPIX1", middle_.x + 1);
    add("CRPIX2", middle_.y + 1);
    add("CRVAL1", centre_.ra);
    add("CRVAL2", centre_.dec);
    add("CDELT1", -layout_.pixel);
    add("CDELT2", layout_.pixel);
    add("LONPOLE", 180);
    return lines;
  }

private:
  sky::map_layout layout_;
  sky::position centre_; ///< in its own frame
  triad axes_;
  double side_; ///< of a pixel, in radians
  pixel_place middle_;
};

} // namespace fusefit::detail
