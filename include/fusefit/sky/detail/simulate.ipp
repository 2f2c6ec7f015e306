#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/shapes/user.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/simulate.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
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

namespace fusefit::sky {

FUSEFIT_INLINE observation simulate(const std::vector<source>& sources, const observable& energy,
                                    const region& circle, const instrument& seen_with,
                                    const simulate_options& options) {
  using namespace detail;
  const interval band = energy.windows().front();
  check_band(band);
  check_region(circle);
  const psf_sampler scatter{seen_with.psf, band};
  const double most_exposure = std::ranges::max(seen_with.exposure.values());
  const observable log_energy{"ln E", std::log(band.lo), std::log(band.hi)};
  event_table photons{{energy, {"ra", 0, 360}, {"dec", -90, 90}}, false};
  std::vector<expression> arguments;
  for (const source& from : sources) append(arguments, from.spectrum.formula().arguments());
  const parameter_point point{parameters_of(arguments), options.at};
  for (std::size_t s = 0; s < sources.size(); ++s) {
    const source& from = sources[s];
    const expression flux = from.spectrum.photon_flux(band.lo, band.hi);
    const double rate = point.evaluate({flux}).front() * most_exposure * (from.position ? scatter.total() : 1);
    if (!(rate >= 0 && rate < 1e11))
      throw model_error(concat("source '", from.name, "' cannot be simulated with about ", rate, " photons"));
    if (rate == 0) continue;
    random_stream random{options.seed, s};
    const pdf per_log = shape(
        log_energy, [&](const expression& t) { return exp(t + from.spectrum.formula().at_log(t).exponent()); });
    generate_options draw{.events = random.poisson(rate)};
    for (const parameter& p : any_model{per_log}.parameters())
      draw.at.push_back({p, point.values[place_of(point.parameters, p)]});
    const dataset drawn = generator{per_log, draw}(random);
    for (const double t : drawn[log_energy]) {
      const double e = std::clamp(std::exp(t), band.lo, band.hi);
      if (most_exposure * random.uniform() > seen_with.exposure(e)) continue;
      const std::optional<double> angle =
          from.position ? scatter(e, random) : angle_of(chord_of(circle.radius) * std::sqrt(random.uniform()));
      if (!angle) continue;
      const position seen = displaced(from.position.value_or(circle.centre), *angle, 2 * pi * random.uniform());
      photons.add_row(std::array{e, seen.ra, seen.dec});
    }
  }
  return {dataset{std::move(photons)}, circle, seen_with};
}

} // namespace fusefit::sky
