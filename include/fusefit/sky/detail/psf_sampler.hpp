#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/generate/detail/chooser.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/psf.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace fusefit::detail {

/// Draws angles from a PSF by thinning. Its cover holds for all energies of the band: the largest value at the
/// corners of each ring, on a fine grid of energies, with a margin for what lies between.
class psf_sampler {
public:
  psf_sampler(const sky::psf& spread, interval band) : psf_(&spread), heights_(spread.angles().size() - 1) {
    std::vector<double> energies{band.lo, band.hi};
    for (const double energy : spread.energies())
      if (band.contains(energy)) energies.push_back(energy);
    for (const quadrature_point& point : energy_rule(band)) energies.push_back(point.x);
    const std::vector<double>& angles = spread.angles();
    std::vector<double> masses;
    for (std::size_t k = 0; k < heights_.size(); ++k) {
      for (const double energy : energies)
        heights_[k] =
            std::max({heights_[k], 1.05 * spread(energy, angles[k]), 1.05 * spread(energy, angles[k + 1])});
      total_ += masses.emplace_back(heights_[k] * (solid_angle(angles[k + 1]) - solid_angle(angles[k])));
    }
    if (!(total_ > 0)) throw data_error("the PSF is 0 everywhere");
    ring_ = chooser{masses};
  }

  /// The proposals that make one photon.
  [[nodiscard]] double total() const { return total_; }

  std::optional<double> operator()(double energy, random_stream& random) const {
    const std::size_t k = ring_(random.uniform());
    const double area =
        std::lerp(solid_angle(psf_->angles()[k]), solid_angle(psf_->angles()[k + 1]), random.uniform());
    const double angle = angle_of(std::sqrt(area / pi));
    const double density = (*psf_)(energy, angle);
    if (density > heights_[k]) throw model_error("the PSF changes too fast with energy to be simulated");
    return heights_[k] * random.uniform() < density ? std::optional{angle} : std::nullopt;
  }

private:
  const sky::psf* psf_;
  std::vector<double> heights_;
  double total_ = 0;
  chooser ring_;
};

} // namespace fusefit::detail
