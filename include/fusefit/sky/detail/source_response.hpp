// The responses of an observation's photons to a source that stays where it is.
#pragma once

#include <fusefit/sky/detail/map_image.hpp>
#include <fusefit/sky/detail/source_image.hpp>

#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct source_response {
  std::vector<sky::response> responses;
  weighting exposed; ///< the predicted count is the integral of the spectrum with this
};

/// With the place and size that it has at a point.
inline source_image image_of(const sky::observation& seen, const sky::source& from, const parameter_point& point) {
  if (from.shape && from.shape->picture) return map_image(seen, from.shape->picture->pixels());
  if (!from.position)
    return even_image(seen, has_form(from, source_form::isotropic) ? 1 : 1 / solid_angle(seen.circle().radius));
  const round_shape shape = round_shape_at(from, point);
  return round_image(seen, shape, exposure_of(from.name, shape, seen.seen_with().exposure));
}

/// The share of a point source's photons that land in the region.
inline weighting containment_of(const sky::observation& seen, sky::position where) {
  const auto exact = [spread = seen.seen_with().psf, where, circle = seen.circle()](double energy) {
    return spread.containment(energy, where, circle);
  };
  if (seen.seen_with().psf.energies().empty()) return {seen.band(), {}, exact};
  // A table is linear between its energies, as an exposure is.
  const std::vector<double> knots = knots_in(seen.band(), seen.seen_with().psf.energies());
  std::vector<double> shares;
  for (const double energy : knots) shares.push_back(exact(energy));
  return {seen.band(), knots, sky::exposure{knots, shares}};
}

/// A point source needs no image: it shows the PSF itself.
inline source_response response_to_point(const sky::observation& seen, const sky::source& from) {
  if (!from.inside_only && sky::separation(*from.position, seen.circle().centre) > seen.circle().radius)
    throw model_error(
        concat("source '", from.name,
               "' lies outside the region, so most of its photons do too: give it .inside_only = true"));
  const sky::psf& spread = seen.seen_with().psf;
  const sky::exposure exposed = exposure_of(from.name, {*from.position}, seen.seen_with().exposure);
  const unit_vector centre = direction_of(*from.position);
  const double reach = std::pow(chord_of(spread.reach()), 2);
  const std::span<const double> energies = seen.energies();
  std::vector<sky::response> responses;
  for (std::size_t i = 0; i < energies.size(); ++i)
    if (const double chord = squared_chord(centre, seen.directions()[i]); chord <= reach)
      responses.push_back({i, exposed(energies[i]) * spread(energies[i], angle_of(std::sqrt(chord)))});

  weighting share = from.inside_only ? containment_of(seen, *from.position) : weighting{seen.band()};
  append(share.knots, exposed.energies());
  return {std::move(responses),
          {seen.band(), share.knots, [=](double energy) { return exposed(energy) * share.at(energy); }}};
}

inline source_response response_to(const sky::observation& seen, const sky::source& from,
                                   const parameter_point& point) {
  if (from.position && !from.shape) return response_to_point(seen, from);
  const source_image image = image_of(seen, from, point);
  const std::span<const double> energies = seen.energies();
  std::vector<sky::response> responses;
  for (std::size_t i = 0; i < energies.size(); ++i)
    if (const double value = image.response(energies[i], seen.directions()[i]); value > 0)
      responses.push_back({i, value});
  return {std::move(responses), image.exposed()};
}

} // namespace fusefit::detail
