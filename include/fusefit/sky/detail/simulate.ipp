// Photons are proposed where they come from, thinned by the exposure there, and scattered by the PSF. That shares
// no convolution with the likelihood.
#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/shapes/user.hpp>
#include <fusefit/sky/detail/psf_sampler.hpp>
#include <fusefit/sky/detail/source_image.hpp>
#include <fusefit/sky/simulate.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Proposes where the photons of a source come from, in some band.
struct emitter {
  interval band;
  double proposals = 1; ///< for each photon of its spectrum
  /// Nothing for a proposal that is thinned away.
  std::function<std::optional<sky::position>(double energy, random_stream&)> origin;
  bool is_scattered = true; ///< the PSF changes nothing in an even glow
};

inline sky::position drawn_from(const round_shape& shape, random_stream& random) {
  if (shape.size == 0) return shape.centre;
  const double angle = angle_of(chord_holding(shape, random.uniform()));
  return displaced(shape.centre, angle, 2 * pi * random.uniform());
}

/// Draws from a map. Linear interpolation makes it a sum of tents, one on each pixel.
class map_emitters {
public:
  /// From the pixels within a circle.
  map_emitters(const map_pixels& picture, const sky::region& within) : picture_(&picture) {
    const unit_vector centre = direction_of(within.centre);
    const pixel_grid& places = picture.places();
    const double reach = chord_of(std::min(within.radius + 2 * places.layout().pixel, 180.0));
    for (std::size_t pixel = 0; pixel < places.size(); ++pixel)
      if (chord_between(centre, places.direction_at(places.centre_of(pixel))) <= reach) {
        pixels_.push_back(pixel);
        areas_.push_back(places.solid_angle_at(places.centre_of(pixel)));
      }
  }

  /// For a cube, the band must lie between two planes.
  [[nodiscard]] emitter in(interval band) const {
    std::vector<double> masses;
    double total = 0;
    for (std::size_t i = 0; i < pixels_.size(); ++i) total += masses.emplace_back(areas_[i] * bound(i, band));
    if (total == 0) return {band, 0, {}};
    return {band, picture_->is_cube() ? total : total / total_of(*picture_),
            [this, band, choose = chooser{masses}](double energy,
                                                   random_stream& random) -> std::optional<sky::position> {
              const std::size_t i = choose(random.uniform());
              if (bound(i, band) * random.uniform() > value(i, energy)) return std::nullopt;
              pixel_place place = picture_->places().centre_of(pixels_[i]);
              for (double* const along : {&place.x, &place.y}) *along += random.uniform() + random.uniform() - 1;
              const sky::position found = position_of(picture_->places().direction_at(place));
              return std::isnan(found.ra) ? std::nullopt : std::optional{found};
            }};
  }

private:
  [[nodiscard]] double value(std::size_t i, double energy) const {
    const pixel_stencil at = stencil_of(pixels_[i]);
    return picture_->is_cube() ? picture_->amount(at, picture_->energies().locate(energy)) : picture_->amount(at);
  }

  [[nodiscard]] double bound(std::size_t i, interval band) const {
    return std::max(value(i, band.lo), value(i, band.hi));
  }

  const map_pixels* picture_;
  std::vector<std::size_t> pixels_;
  std::vector<double> areas_;
};

class field_simulator {
public:
  field_simulator(const observable& energy, const sky::region& circle, const sky::instrument& seen_with,
                  parameter_point point)
      : band_(energy.windows().front()), circle_(circle), seen_with_(&seen_with), point_(std::move(point)),
        scatter_(seen_with.psf, band_), most_exposure_(std::ranges::max(seen_with.exposure.values())),
        photons_({energy, {"ra", 0, 360}, {"dec", -90, 90}}, false) {}

  void add(const sky::source& from, random_stream& random) {
    if (from.shape && from.shape->picture) return add_map(from, from.shape->picture->pixels(), random);
    const round_shape shape = from.position ? round_shape_at(from, point_)
                                            : round_shape{circle_.centre, circle_.radius, source_form::disc};
    if (!(shape.size >= 0))
      throw model_error(concat("source '", from.name, "' cannot be simulated with a size of ", shape.size));
    emit(from,
         {band_, has_form(from, source_form::isotropic) ? solid_angle(circle_.radius) : 1,
          [&](double, random_stream& stream) { return drawn_from(shape, stream); }, from.position.has_value()},
         random);
  }

  [[nodiscard]] dataset photons() && { return dataset{std::move(photons_)}; }

private:
  void add_map(const sky::source& from, const map_pixels& picture, random_stream& random) {
    if (picture.is_cube()) picture.demand_cover(circle_, band_);
    const map_emitters emitters{picture, {circle_.centre, circle_.radius + seen_with_->psf.reach()}};
    const std::vector<double> ends =
        knots_in(band_, picture.is_cube() ? picture.energies().knots() : std::vector<double>{});
    for (std::size_t k = 1; k < ends.size(); ++k) emit(from, emitters.in({ends[k - 1], ends[k]}), random);
  }

  void emit(const sky::source& from, const emitter& proposed, random_stream& random) {
    const double flux = point_.evaluate({from.spectrum.photon_flux(proposed.band.lo, proposed.band.hi)}).front();
    const double rate = flux * proposed.proposals * most_exposure_ * (proposed.is_scattered ? scatter_.total() : 1);
    if (!(rate >= 0 && rate < 1e11))
      throw model_error(concat("source '", from.name, "' cannot be simulated with about ", rate, " photons"));
    if (rate == 0) return;
    for (const double energy : energies_of(from.spectrum, proposed.band, random.poisson(rate), random)) {
      const std::optional<double> angle = proposed.is_scattered ? scatter_(energy, random) : 0.0;
      const std::optional<sky::position> origin = angle ? proposed.origin(energy, random) : std::nullopt;
      if (!origin ||
          most_exposure_ * random.uniform() > local_exposure{seen_with_->exposure, direction_of(*origin)}(energy))
        continue;
      const sky::position seen = displaced(*origin, *angle, 2 * pi * random.uniform());
      photons_.add_row(std::array{energy, seen.ra, seen.dec});
    }
  }

  std::vector<double> energies_of(const sky::spectrum& flux, interval band, std::size_t count,
                                  random_stream& random) const {
    const observable log_energy{"ln E", std::log(band.lo), std::log(band.hi)};
    const pdf per_log =
        shape(log_energy, [&](const expression& t) { return exp(t + flux.formula().at_log(t).exponent()); });
    generate_options draw{.events = count};
    for (const parameter& p : any_model{per_log}.parameters())
      draw.at.push_back({p, point_.values[place_of(point_.parameters, p)]});
    const dataset drawn = generator{per_log, draw}(random);
    std::vector<double> energies;
    for (const double t : drawn[log_energy]) energies.push_back(std::clamp(std::exp(t), band.lo, band.hi));
    return energies;
  }

  interval band_;
  sky::region circle_;
  const sky::instrument* seen_with_;
  parameter_point point_;
  psf_sampler scatter_;
  double most_exposure_;
  event_table photons_;
};

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE observation simulate(const std::vector<source>& sources, const observable& energy,
                                    const region& circle, const instrument& seen_with,
                                    const simulate_options& options) {
  using namespace detail;
  check_band(energy.windows().front());
  check_region(circle);
  demand_cover(seen_with, circle, energy.windows().front());
  field_simulator field{energy, circle, seen_with, {parameters_of_sources(sources), options.at}};
  for (std::size_t s = 0; s < sources.size(); ++s) {
    random_stream random{options.seed, s};
    field.add(sources[s], random);
  }
  return {std::move(field).photons(), circle, seen_with};
}

} // namespace fusefit::sky
