// A source as the instrument shows it, whatever its kind.
#pragma once

#include <fusefit/sky/detail/local_exposure.hpp>
#include <fusefit/sky/detail/radial_profile.hpp>
#include <fusefit/sky/observation.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Mixes the values of two rows.
inline double between_rows(const Eigen::VectorXd& values, plane_place energy) {
  const auto row = static_cast<Eigen::Index>(energy.first);
  return std::lerp(values(row), values(row + 1), energy.second);
}

/// The response at an energy and in a direction is a gain times a pattern. That has a row for each of some
/// energies, and is linear in ln E between them.
struct source_image {
  grid rows;
  weighting gain;
  std::function<Eigen::VectorXd(const unit_vector&)> pattern; ///< per steradian
  Eigen::VectorXd inside;                                     ///< its integral over the region
  double finest = infinity;                                   ///< the least chord over which it changes
  std::function<double(const unit_vector&)> from_edge{};      ///< for a round one, the chord to where it does so

  /// The least chord over which the pattern changes, within a distance of a direction.
  [[nodiscard]] double grain_near(const unit_vector& direction, double distance) const {
    return finest + (from_edge ? std::max(from_edge(direction) - distance, 0.0) / 2 : 0);
  }

  [[nodiscard]] double response(double energy, const unit_vector& direction) const {
    return gain.at(energy) * between_rows(pattern(direction), rows.locate(energy));
  }

  /// The response, integrated over the region.
  [[nodiscard]] weighting exposed() const {
    std::vector<double> knots = gain.knots;
    append(knots, rows.knots());
    return {gain.band, knots, [at = gain.at, energies = rows, shares = inside](double energy) {
              return at(energy) * between_rows(shares, energies.locate(energy));
            }};
  }
};

/// What each row of a pattern is multiplied by to give photons: the integral of the spectrum, the gain, and the
/// row's share in the mix.
inline std::vector<expression> photons_of_rows(const spectrum_formula& flux, const grid& rows,
                                               const weighting& gain) {
  const std::vector<double>& energies = rows.knots();
  std::vector<expression> photons;
  for (std::size_t k = 0; k < energies.size(); ++k) {
    weighting row{{energies[k == 0 ? 0 : k - 1], energies[std::min(k + 1, energies.size() - 1)]},
                  gain.knots,
                  [&](double energy) {
                    const auto [below, along] = rows.locate(energy);
                    return gain.at(energy) *
                           std::max(0.0, 1 - std::abs(static_cast<double>(below) + along - static_cast<double>(k)));
                  }};
    row.knots.push_back(energies[k]);
    photons.push_back(flux.integral(row));
  }
  return photons;
}

/// Throws unless an instrument's tables cover a region and a band.
inline void demand_cover(const sky::instrument& seen_with, const sky::region& circle, interval band) {
  if (const map_pixels* const cube = seen_with.exposure.cube()) cube->demand_cover(circle, band);
  for (const double end : {band.lo, band.hi}) {
    (void)seen_with.exposure.planes().locate(end);
    (void)seen_with.psf(end, 0);
  }
}

/// The chord from its centre within which a disc or a Gaussian has some share of its flux.
inline double chord_holding(const round_shape& shape, double share) {
  if (shape.form == source_form::disc) return chord_of(shape.size) * std::sqrt(share);
  const double sigma = shape.size * degree;
  return sigma == 0 ? 0 : sigma * std::sqrt(-2 * std::log1p(share * std::expm1(-2 / (sigma * sigma))));
}

/// The mean exposure of a round source.
inline sky::exposure exposure_of(const round_shape& shape, const sky::exposure& whole) {
  if (whole.cube() == nullptr) return whole;
  constexpr int bearings = 12;
  const triad centre = triad::at(shape.centre);
  std::vector<double> means(whole.energies().size());
  for (const auto [share, weight] : gauss_legendre(6, 0, 1))
    for (int i = 0; i < bearings; ++i) {
      const double chord = chord_holding(shape, share);
      const double bearing = 2 * pi * i / bearings;
      const local_exposure there{whole, centre.offset_by(chord * std::sin(bearing), chord * std::cos(bearing))};
      for (std::size_t k = 0; k < means.size(); ++k) means[k] += weight / bearings * there.in_plane(k);
    }
  return {whole.energies(), means};
}

/// The same, or an error if the exposure's cube does not cover the centre.
inline sky::exposure exposure_of(const std::string& name, const round_shape& shape, const sky::exposure& whole) {
  if (whole.cube() != nullptr)
    (void)whole.cube()->covered_at(direction_of(shape.centre), concat("source '", name, '\''));
  return exposure_of(shape, whole);
}

inline source_image round_image(const sky::observation& seen, const round_shape& shape,
                                const sky::exposure& exposed) {
  grid rows = profile_rows(seen.seen_with().psf, seen.band());
  const radial_profile profile =
      radial_profile{seen.seen_with().psf, rows.knots()}.spread_by(shape.form, shape.size);
  const unit_vector centre = direction_of(shape.centre);
  const double finest = profile.knots().core() + (shape.form == source_form::gaussian ? shape.size * degree : 0);
  return {std::move(rows),
          {seen.band(), exposed.energies(), exposed},
          [=](const unit_vector& direction) { return profile(chord_between(centre, direction)); },
          profile.inside(seen.circle().radius, sky::separation(shape.centre, seen.circle().centre)),
          finest,
          [=, edge = profile.edge()](const unit_vector& direction) {
            return std::abs(chord_between(centre, direction) - edge);
          }};
}

/// An even intensity, which is `per_steradian` times its spectrum. The PSF leaves it as it is.
inline source_image even_image(const sky::observation& seen, double per_steradian) {
  const sky::exposure& whole = seen.seen_with().exposure;
  const grid rows{knots_in(seen.band(), whole.energies()), true, "the energies of the band"};
  std::vector<plane_place> planes;
  for (const double energy : rows.knots()) planes.push_back(whole.planes().locate(energy));
  const auto pattern = [whole, planes](const unit_vector& direction) {
    const local_exposure there{whole, direction};
    return Eigen::VectorXd::NullaryExpr(std::ssize(planes), [&](Eigen::Index k) { return there(planes[k]); })
        .eval();
  };
  Eigen::VectorXd inside = Eigen::VectorXd::Zero(std::ssize(planes));
  sweep_circle(seen.circle(), chord_of(seen.circle().radius) / (whole.cube() != nullptr ? 48 : 1),
               [&](const unit_vector& direction, double area) { inside += area * pattern(direction); });
  return {rows, {seen.band(), {}, [=](double) { return per_steradian; }}, pattern, inside};
}

} // namespace fusefit::detail
