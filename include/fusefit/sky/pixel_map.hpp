// Images of the sky, and cubes, which have an image for each of some energies.
#pragma once

#include <fusefit/sky/geometry.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {
class map_pixels;
} // namespace fusefit::detail

namespace fusefit::sky {

/// Square pixels of equal area about a centre, with north up and east to the left. FITS calls this projection ZEA.
struct map_layout {
  position centre;                           ///< of the whole map
  double pixel = 0.1;                        ///< the side of one, in degrees
  std::size_t width = 100;                   ///< in pixels, up to 4096
  std::size_t height = 100;                  ///< likewise
  sky::frame frame = sky::frame::equatorial; ///< whose north is up
};

/// An image or a cube. Between the centres of its pixels it is interpolated linearly. It holds its values in single
/// precision, is immutable, and is cheap to copy.
class pixel_map {
public:
  /// An image of a function's values at the centres of the pixels. The name appears in messages, plots and files.
  pixel_map(std::string name, const map_layout& layout, const std::function<double(position)>& value);
  /// A cube of a function of energy and position, at two or more rising energies.
  pixel_map(std::string name, const map_layout& layout, const std::vector<double>& energies,
            const std::function<double(double, position)>& value);
  /// @private
  explicit pixel_map(detail::map_pixels pixels);

  /// As it was given, or that of its file.
  [[nodiscard]] const std::string& name() const;
  /// The pixels in a row.
  [[nodiscard]] std::size_t width() const;
  /// The rows.
  [[nodiscard]] std::size_t height() const;
  /// Those of a cube's planes. Empty for an image.
  [[nodiscard]] std::vector<double> energies() const;
  /// Plane by plane, and row by row from the bottom.
  [[nodiscard]] std::span<const float> values() const;

  /// The centre of a pixel, whose column and row count from 0.
  [[nodiscard]] position position_of(std::size_t column, std::size_t row) const;

  /// An image's value. Throws a data_error for a position that it does not cover.
  [[nodiscard]] double operator()(position where) const;
  /// A cube's value, on a power law between its planes. An energy beyond them is a data_error too.
  [[nodiscard]] double operator()(double energy, position where) const;

  /// @private
  [[nodiscard]] const detail::map_pixels& pixels() const { return *pixels_; }

private:
  std::shared_ptr<const detail::map_pixels> pixels_;
};

} // namespace fusefit::sky
