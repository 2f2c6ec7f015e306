// A cube or a template as the instrument shows it: multiplied by the exposure, and convolved with the PSF.
#pragma once

#include <fusefit/sky/detail/psf_filter.hpp>
#include <fusefit/sky/detail/source_image.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The grid on which a map is convolved. It holds the region, and the margin from which the PSF brings photons in.
struct convolution_grid {
  static constexpr double most_cells = 1536;

  double margin = 0; ///< in degrees
  double cell = 0;   ///< in radians
  Eigen::Index side = 0;
  int samples = 1; ///< along each side of a cell

  convolution_grid(const map_pixels& picture, const sky::region& circle, const radial_profile& spread)
      : margin(margin_for(spread)) {
    if (circle.radius > 30 || margin > 45)
      throw model_error(concat(picture.title(),
                               " can be convolved in a region of up to 30 degrees, with a PSF of up to 45, but ",
                               "they have ", circle.radius, " and ", significant(margin, 3)));
    const double pixel = picture.places().layout().pixel * degree;
    const double core = spread.knots().core();
    const double length = 2 * (circle.radius + margin) * degree;
    // A template may have sharp edges, which a cube of diffuse emission has not.
    const double wanted = std::max(pixel / (picture.is_cube() ? 2 : 4), core / 3);
    cell = std::clamp(wanted, length / most_cells, length / 128);
    if (cell > std::max(pixel, 2 * core))
      throw model_error(concat(picture.title(),
                               " and the PSF are both too fine for so large a region, which would take ",
                               "more than ", most_cells, " cells each way: use a smaller region or larger pixels"));
    side = psf_filter::quick_length(static_cast<Eigen::Index>(length / cell) + 8);
    samples = static_cast<int>(std::ceil(2 * cell / pixel - 1e-9));
  }

  [[nodiscard]] sky::map_layout about(sky::position centre, Eigen::Index cells) const {
    return {centre, cell / degree, static_cast<std::size_t>(cells), static_cast<std::size_t>(cells)};
  }
};

/// A map times the exposure, in the cells of such a grid.
class exposed_map {
public:
  exposed_map(const map_pixels& picture, const sky::observation& seen, const convolution_grid& cells)
      : picture_(&picture), exposure_(&seen.seen_with().exposure), side_(cells.side),
        weight_(1 / (cells.samples * cells.samples * (picture.is_cube() ? 1 : total_of(picture)))) {
    const equal_area_grid places{cells.about(seen.circle().centre, side_)};
    const unit_vector centre = direction_of(seen.circle().centre);
    const double reach = chord_of(seen.circle().radius) + chord_of(cells.margin) + 3 * cells.cell;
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
  std::vector<stencil> samples_;
  std::vector<lit_cell> cells_;
};

/// Convolved images, cut down to the region.
class spline_planes {
public:
  spline_planes(const convolution_grid& cells, const sky::region& circle, Eigen::Index planes)
      : side_(2 * static_cast<Eigen::Index>(chord_of(circle.radius) / cells.cell + 3)),
        places_(cells.about(circle.centre, side_)), coefficients_(planes, side_ * side_), scales_(planes) {}

  void set(Eigen::Index plane, const Eigen::MatrixXd& whole) {
    const Eigen::Index start = (whole.rows() - side_) / 2;
    const Eigen::MatrixXd kept = whole.block(start, start, side_, side_);
    scales_(plane) = std::max(kept.maxCoeff(), smallest);
    coefficients_.row(plane) = (kept.reshaped() / scales_(plane)).cast<float>();
  }

  /// In the region. Rounding, and the overshoot at a sharp edge, must not make it negative.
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

/// Its patterns are normalised over the region. Its gain is the region's mean exposure times a power law from each
/// row to the next.
inline source_image map_image(const sky::observation& seen, const map_pixels& picture) {
  constexpr double most_from_beyond = 0.01;
  const sky::psf& spread = seen.seen_with().psf;
  if (picture.is_cube()) picture.demand_cover(seen.circle(), seen.band());
  const grid rows = picture.is_cube() ? rows_for(spread, seen.band(), picture.energies().knots(), 0.02)
                                      : rows_for(spread, seen.band(), {}, 0.005);
  const std::vector<double>& energies = rows.knots();
  const Eigen::Index count = std::ssize(energies);
  const radial_profile profile{spread, energies};
  const convolution_grid cells{picture, seen.circle(), profile};
  const exposed_map exposed{picture, seen, cells};
  psf_filter filter{profile, cells.margin, cells.side, cells.cell, cells.samples};

  // One more plane holds what comes from beyond the edge of a cube, at the lowest energy.
  const auto planes = std::make_shared<spline_planes>(cells, seen.circle(), count + 1);
  for (Eigen::Index k = 0; k < count; ++k) planes->set(k, filter(exposed.at(energies[k]), k));
  planes->set(count, filter(exposed.at(energies.front(), true), 0));
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(count + 1);
  sweep_circle(seen.circle(), std::min(cells.cell, chord_of(seen.circle().radius) / 16),
               [&](const unit_vector& direction, double area) { totals += area * (*planes)(direction); });
  if (picture.is_cube() && totals(count) > most_from_beyond * totals(0))
    throw data_error(concat(picture.title(), " does not reach far enough beyond the region: the PSF brings ",
                            significant(100 * totals(count) / totals(0), 2),
                            " % of its photons from beyond its edge. A margin of ", significant(cells.margin, 2),
                            " degrees holds nearly all"));

  const sky::exposure typical =
      exposure_of({seen.circle().centre, seen.circle().radius, source_form::disc}, seen.seen_with().exposure);
  std::vector<double> fluxes;
  for (Eigen::Index k = 0; k < count; ++k) fluxes.push_back(totals(k) > 0 ? totals(k) / typical(energies[k]) : 0);
  const auto gain = [=](double energy) {
    const auto [k, along] = rows.locate(energy);
    return typical(energy) * geometric_mix(fluxes[k], fluxes[k + 1], along);
  };
  const Eigen::VectorXd norms = (totals.head(count).array() > 0).select(totals.head(count).cwiseInverse(), 0);
  return {rows,
          {seen.band(), typical.energies(), gain},
          [=](const unit_vector& direction) { return (*planes)(direction).head(count).cwiseProduct(norms).eval(); },
          norms.cwiseProduct(totals.head(count)),
          2 * cells.cell};
}

} // namespace fusefit::detail
