// A cube or a template, multiplied by the exposure and convolved with the PSF on one grid.
#pragma once

#include <fusefit/sky/detail/psf_filter.hpp>
#include <fusefit/sky/detail/source_image.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// The angle in degrees from the centre of a map that holds all of it.
inline double extent_of(const pixel_grid& places) {
  const sky::map_layout& layout = places.layout();
  double most = 0;
  for (const double across : {0.0, 0.5, 1.0})
    for (const double up : {0.0, 0.5, 1.0}) {
      const unit_vector rim = places.direction_at(
          {across * static_cast<double>(layout.width + 1) - 1, up * static_cast<double>(layout.height + 1) - 1});
      most = std::max(most, std::isnan(rim[0]) ? 2 : chord_between(rim, direction_of(layout.centre)));
    }
  return angle_of(most);
}

/// The grid on which a map is convolved. It holds an area, and the margin from which the PSF brings photons in.
struct convolution_grid {
  static constexpr double most_cells = 1536;

  sky::region area;  ///< the region, or all that a template lights up if that is smaller
  double margin = 0; ///< in degrees
  double cell = 0;   ///< in radians
  Eigen::Index side = 0;
  int samples = 1; ///< along each side of a cell

  convolution_grid(const map_pixels& picture, const sky::region& circle, const radial_profile& spread)
      : area(circle), margin(margin_for(spread)) {
    if (const double lit = extent_of(picture.places()) + margin; !picture.is_cube() && lit < circle.radius)
      area = {picture.places().layout().centre, lit};
    if (area.radius > 30 || margin > 45)
      throw model_error(concat(picture.title(),
                               " can be convolved in a region of up to 30 degrees, with a PSF of up to 45, but ",
                               "they have ", circle.radius, " and ", significant(margin, 3)));
    const double pixel = picture.places().layout().pixel * degree;
    const double core = spread.knots().core();
    const double length = 2 * (area.radius + margin) * degree;
    // A template may have sharp edges, which a cube of diffuse emission has not.
    const double wanted = std::max(pixel / 2, core / 3) / (picture.is_cube() ? 1 : 2);
    cell = std::clamp(wanted, length / most_cells, length / 128);
    if (cell > std::max(pixel, 2 * core))
      throw model_error(concat(picture.title(),
                               " and the PSF are both too fine for so large a region, which would take ",
                               "more than ", most_cells, " cells each way: use a smaller region"));
    side = psf_filter::quick_length(static_cast<Eigen::Index>(length / cell) + 8);
    samples = static_cast<int>(std::ceil(2 * cell / pixel - 1e-9));
  }

  [[nodiscard]] sky::map_layout layout(Eigen::Index cells) const {
    return {area.centre, cell / degree, static_cast<std::size_t>(cells), static_cast<std::size_t>(cells)};
  }
};

/// A map times the exposure, in the cells of such a grid.
class exposed_map {
public:
  exposed_map(const map_pixels& picture, const sky::exposure& whole, const convolution_grid& cells)
      : picture_(&picture), exposure_(&whole), side_(cells.side),
        weight_(1 / (cells.samples * cells.samples * (picture.is_cube() ? 1 : total_of(picture)))) {
    const equal_area_grid places{cells.layout(side_)};
    const unit_vector centre = direction_of(cells.area.centre);
    const double reach = chord_of(cells.area.radius) + chord_of(cells.margin) + 3 * cells.cell;
    for (std::size_t cell = 0; cell < places.size(); ++cell) {
      const pixel_place middle = places.centre_of(cell);
      const unit_vector direction = places.direction_at(middle);
      if (!(chord_between(centre, direction) < reach) || is_dark_around(direction, cells.cell)) continue;
      const auto offset = [&](int i) { return (i + 0.5) / cells.samples - 0.5; };
      for (int i = 0; i < cells.samples; ++i)
        for (int j = 0; j < cells.samples; ++j)
          samples_.push_back(picture.stencil_at(places.direction_at({middle.x + offset(i), middle.y + offset(j)}),
                                                picture.is_cube() ? beyond_edge::nearest : beyond_edge::zero));
      cells_.push_back({static_cast<Eigen::Index>(cell), {*exposure_, direction}, samples_.size()});
    }
  }

  /// With `beyond_only`, just the part that lies beyond the edge of a cube.
  [[nodiscard]] Eigen::MatrixXd at(double energy, bool beyond_only = false) const {
    const plane_place in_exposure = exposure_->planes().locate(energy);
    const plane_place in_cube = picture_->is_cube() ? picture_->energies().locate(energy) : plane_place{};
    Eigen::MatrixXd image = Eigen::MatrixXd::Zero(side_, side_);
    for (std::size_t i = 0; const auto& [cell, exposed, end] : cells_) {
      double sum = 0;
      for (; i < end; ++i)
        if (!(beyond_only && samples_[i].is_covered))
          sum += picture_->is_cube() ? picture_->amount(samples_[i], in_cube) : picture_->amount(samples_[i]);
      if (sum > 0) image(cell) = weight_ * sum * exposed(in_exposure);
    }
    return image;
  }

private:
  struct lit_cell {
    Eigen::Index place;
    local_exposure exposed;
    std::size_t end; ///< of its samples
  };

  /// Whether a cell lies well clear of a template.
  [[nodiscard]] bool is_dark_around(const unit_vector& direction, double cell) const {
    if (picture_->is_cube()) return false;
    const sky::map_layout& layout = picture_->places().layout();
    const auto [x, y] = picture_->places().place_of(direction);
    const double room = 2 + 2 * cell / (layout.pixel * degree);
    return !(x > -room && y > -room && x < static_cast<double>(layout.width) + room &&
             y < static_cast<double>(layout.height) + room);
  }

  const map_pixels* picture_;
  const sky::exposure* exposure_;
  Eigen::Index side_;
  double weight_;
  std::vector<pixel_stencil> samples_;
  std::vector<lit_cell> cells_;
};

/// Convolved images, cut down to the area of their grid.
class spline_planes {
public:
  spline_planes(const convolution_grid& cells, Eigen::Index planes)
      : side_(2 * static_cast<Eigen::Index>(chord_of(cells.area.radius) / cells.cell + 3)),
        places_(cells.layout(side_)), coefficients_(Eigen::MatrixXf::Zero(planes, side_ * side_)),
        scales_(Eigen::VectorXd::Zero(planes)) {}

  void set(Eigen::Index plane, const Eigen::MatrixXd& whole) {
    const Eigen::Index start = (whole.rows() - side_) / 2;
    const Eigen::MatrixXd kept = whole.block(start, start, side_, side_);
    scales_(plane) = std::max(kept.maxCoeff(), smallest);
    coefficients_.row(plane) = (kept.reshaped() / scales_(plane)).cast<float>();
  }

  /// In that area. Rounding, and the overshoot at a sharp edge, must not make it negative.
  [[nodiscard]] Eigen::VectorXd operator()(const unit_vector& direction) const {
    const auto [x, y] = places_.place_of(direction);
    const auto across = taps_at(x, side_);
    const auto up = taps_at(y, side_);
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(scales_.size());
    for (Eigen::Index j = 0; j < 4; ++j)
      for (Eigen::Index i = 0; i < 4; ++i)
        sum += across.weights[i] * up.weights[j] *
               coefficients_.col((up.first + j) * side_ + across.first + i).cast<double>();
    sum = sum.cwiseMax(0.0).cwiseProduct(scales_);
    return sum;
  }

private:
  Eigen::Index side_;
  equal_area_grid places_;
  Eigen::MatrixXf coefficients_;
  Eigen::VectorXd scales_;
};

/// A map as it is seen at each of some energies.
class convolved_map {
public:
  convolved_map(const sky::observation& seen, const map_pixels& picture, const std::vector<double>& energies)
      : convolved_map(seen, picture, energies, {seen.seen_with().psf, energies}) {}

  /// Per steradian.
  [[nodiscard]] Eigen::VectorXd operator()(const unit_vector& direction) const {
    if (squared_chord(direction, centre_) > squared_reach_) return Eigen::VectorXd::Zero(totals_.size());
    return planes_(direction).head(totals_.size());
  }

  /// Its integrals over the region.
  [[nodiscard]] const Eigen::VectorXd& totals() const { return totals_; }
  [[nodiscard]] double cell() const { return cells_.cell; }

private:
  convolved_map(const sky::observation& seen, const map_pixels& picture, const std::vector<double>& energies,
                const radial_profile& spread)
      : cells_(picture, seen.circle(), spread), centre_(direction_of(cells_.area.centre)),
        squared_reach_(std::pow(chord_of(cells_.area.radius) + cells_.cell / 4, 2)),
        planes_(cells_, std::ssize(energies) + 1) {
    constexpr double most_from_beyond = 0.01;
    const exposed_map exposed{picture, seen.seen_with().exposure, cells_};
    psf_filter filter{spread, cells_.margin, cells_.side, cells_.cell, cells_.samples};
    const Eigen::Index count = std::ssize(energies);
    for (Eigen::Index k = 0; k < count; ++k) planes_.set(k, filter(exposed.at(energies[k]), k));
    // One more plane holds what comes from beyond the edge of a cube, at the lowest energy.
    if (picture.is_cube()) planes_.set(count, filter(exposed.at(energies.front(), true), 0));

    Eigen::VectorXd sums = Eigen::VectorXd::Zero(count + 1);
    const unit_vector middle = direction_of(seen.circle().centre);
    const double radius = chord_of(seen.circle().radius);
    sweep_circle(cells_.area, std::min(cells_.cell, radius / 16), [&](const unit_vector& direction, double size) {
      if (chord_between(middle, direction) <= radius) sums += size * planes_(direction);
    });
    if (sums(count) > most_from_beyond * sums(0))
      throw data_error(concat(picture.title(), " does not reach far enough beyond the region: the PSF brings ",
                              significant(100 * sums(count) / sums(0), 2),
                              " % of its photons from beyond its edge. A margin of ", significant(cells_.margin, 2),
                              " degrees holds nearly all"));
    totals_ = sums.head(count);
  }

  convolution_grid cells_;
  unit_vector centre_;
  double squared_reach_; ///< beyond which it is dark
  spline_planes planes_;
  Eigen::VectorXd totals_;
};

} // namespace fusefit::detail
