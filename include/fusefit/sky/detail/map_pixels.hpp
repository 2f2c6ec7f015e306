// The values of a map, and how they are read between its pixels and planes.
#pragma once

#include <fusefit/math/interval.hpp>
#include <fusefit/sky/detail/pixel_grid.hpp>
#include <fusefit/sky/detail/table.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The four pixels around a place, with their weights.
struct pixel_stencil {
  std::array<std::uint32_t, 4> pixels{};
  std::array<float, 4> weights{};
  bool is_covered = false;
};

/// What a map is taken to be beyond its edge.
enum class beyond_edge : std::uint8_t { nearest, zero };

/// A plane of a cube, and how far an energy lies towards the next.
using plane_place = std::pair<std::size_t, double>;

class map_pixels {
public:
  /// An image has no energies.
  map_pixels(std::string name, std::shared_ptr<const pixel_grid> places, const std::vector<double>& energies,
             std::vector<float> values, std::string unit = {})
      : name_(std::move(name)), unit_(std::move(unit)), places_(std::move(places)), values_(std::move(values)),
        size_(places_->size()), is_closed_(places_->is_closed()), has_gaps_(is_gap(0) || is_gap(size_ - 1)) {
    if (!energies.empty()) energies_.emplace(energies, true, concat("the energies of ", title()));
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  /// As FITS writes it; empty if it is not known.
  [[nodiscard]] const std::string& unit() const { return unit_; }
  /// For messages.
  [[nodiscard]] std::string title() const { return concat("map '", name_, '\''); }
  [[nodiscard]] const pixel_grid& places() const { return *places_; }
  [[nodiscard]] const std::vector<float>& values() const { return values_; }
  [[nodiscard]] bool is_cube() const { return energies_.has_value(); }

  [[nodiscard]] const grid& energies() const {
    if (!energies_) throw data_error(title() + " is an image, but a cube with energies is needed");
    return *energies_;
  }

  void demand_image() const {
    if (energies_) throw data_error(title() + " is a cube with energies, but an image is needed");
  }

  [[nodiscard]] pixel_stencil stencil_at(const unit_vector& direction,
                                         beyond_edge rule = beyond_edge::nearest) const {
    const pixel_place place = places_->place_of(direction);
    pixel_stencil found{.is_covered = places_->covers(place)};
    if (!std::isfinite(place.x + place.y)) return found;
    const auto width = static_cast<double>(places_->layout().width);
    const auto height = static_cast<double>(places_->layout().height);
    for (std::size_t corner = 0; const double y : {std::floor(place.y), std::floor(place.y) + 1})
      for (const double x : {std::floor(place.x), std::floor(place.x) + 1}) {
        const double column = is_closed_ ? x - width * std::floor(x / width) : x;
        const pixel_place nearest{std::clamp(column, 0.0, width - 1), std::clamp(y, 0.0, height - 1)};
        if (rule == beyond_edge::nearest || (nearest.x == column && nearest.y == y))
          found.weights[corner] = static_cast<float>((1 - std::abs(place.x - x)) * (1 - std::abs(place.y - y)));
        found.pixels[corner++] = static_cast<std::uint32_t>(nearest.y * width + nearest.x);
      }
    if (has_gaps_) skip_gaps(found);
    return found;
  }

  /// Throws unless the map covers the direction, for the sake of `what`.
  [[nodiscard]] pixel_stencil covered_at(const unit_vector& direction, const std::string& what) const {
    const pixel_stencil found = stencil_at(direction);
    if (!found.is_covered)
      throw data_error(concat(title(), " does not cover ", what, " at ", place_name(direction)));
    return found;
  }

  /// Throws unless a cube covers a region and a band.
  void demand_cover(const sky::region& circle, interval band) const {
    for (const double end : {band.lo, band.hi}) (void)energies().locate(end);
    (void)covered_at(direction_of(circle.centre), "the region");
    for (int bearing = 0; bearing < 360; ++bearing)
      (void)covered_at(direction_of(displaced(circle.centre, circle.radius, bearing * degree)), "the region");
  }

  [[nodiscard]] double value(const pixel_stencil& at, std::size_t plane = 0) const {
    double sum = 0;
    for (std::size_t corner = 0; corner < 4; ++corner)
      if (at.weights[corner] != 0) sum += double{at.weights[corner]} * values_[plane * size_ + at.pixels[corner]];
    return sum;
  }

  /// The same where it must be an exposure or an intensity.
  [[nodiscard]] double amount(const pixel_stencil& at, std::size_t plane = 0) const {
    const double found = value(at, plane);
    if (!(found >= 0 && found < infinity)) refuse(found, at.pixels.front(), plane);
    return found;
  }

  /// That of an intensity between two planes.
  [[nodiscard]] double amount(const pixel_stencil& at, plane_place energy) const {
    return geometric_mix(amount(at, energy.first), amount(at, energy.first + 1), energy.second);
  }

private:
  /// Whether a pixel is off the sky, as those in the corners of an Aitoff map are.
  [[nodiscard]] bool is_gap(std::size_t pixel) const {
    return std::isnan(places_->direction_at(places_->centre_of(pixel))[0]);
  }

  /// Such pixels hold no data, so they leave their weight to the others.
  void skip_gaps(pixel_stencil& at) const {
    float lost = 0;
    for (std::size_t corner = 0; corner < 4; ++corner)
      if (is_gap(at.pixels[corner])) lost += std::exchange(at.weights[corner], 0.0F);
    const float kept = std::accumulate(at.weights.begin(), at.weights.end(), 0.0F);
    if (kept == 0)
      at.is_covered = false;
    else
      for (float& weight : at.weights) weight *= 1 + lost / kept;
  }

  [[noreturn]] void refuse(double found, std::size_t pixel, std::size_t plane) const {
    throw data_error(concat(title(), " is ", significant(found, 4), " near ",
                            place_name(places_->direction_at(places_->centre_of(pixel))),
                            energies_ ? concat(" at the energy ", energies_->knots()[plane]) : "",
                            ", but must be finite and 0 or more"));
  }

  std::string name_;
  std::string unit_;
  std::shared_ptr<const pixel_grid> places_;
  std::optional<grid> energies_;
  std::vector<float> values_;
  std::size_t size_; ///< of a plane
  bool is_closed_;
  bool has_gaps_;
};

/// One pixel alone.
inline pixel_stencil stencil_of(std::size_t pixel) { return {{static_cast<std::uint32_t>(pixel)}, {1}, true}; }

/// The integral of a template over the sky.
inline double total_of(const map_pixels& image) {
  image.demand_image();
  double total = 0;
  for (std::size_t pixel = 0; pixel < image.places().size(); ++pixel)
    if (image.values()[pixel] != 0)
      if (const double area = image.places().solid_angle_at(image.places().centre_of(pixel)); area > 0)
        total += area * image.amount(stencil_of(pixel));
  if (total == 0) throw data_error(image.title() + " is 0 everywhere");
  return total;
}

} // namespace fusefit::detail
