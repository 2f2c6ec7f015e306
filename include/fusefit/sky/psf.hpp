#pragma once

#include <fusefit/sky/geometry.hpp>

#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::sky {

/// The shape of King's function, and how its width changes with energy.
struct king_options {
  double sigma = 0.1; ///< the core's width in degrees, at the pivot energy
  double gamma = 2;   ///< the tail's index, above 1
  double reach = 5;   ///< degrees; it is 0 beyond, and normalised within
  double pivot = 1;   ///< the energy at which the width is `sigma`
  double slope = 0;   ///< the width goes as (E / pivot)^-slope
  double floor = 0;   ///< degrees, added to the width in quadrature
};

/// A point-spread function: the chance per steradian that a photon of some energy lands some angle from its source.
class psf {
public:
  /// A table in long form, a row for each energy and angle, in any order. It is interpolated linearly in ln E and
  /// in angle, is 0 beyond its last angle, and is used as it is, without normalising.
  static psf table(std::span<const double> energies, std::span<const double> angles,
                   std::span<const double> values);

  /// King's function (1 + x² / (2 gamma sigma²))^-gamma, where x is the chord 2 sin(angle / 2).
  static psf king(const king_options& k);

  /// Per steradian, at an angle in degrees.
  [[nodiscard]] double operator()(double energy, double angle) const {
    return angle <= reach() ? density_(energy, angle) : 0;
  }
  /// The angle in degrees beyond which it is 0.
  [[nodiscard]] double reach() const { return angles_.back(); }

  /// It is smooth between these energies. Empty for King's function, which is smooth at all.
  [[nodiscard]] const std::vector<double>& energies() const { return energies_; }
  /// It is monotonic between these angles, which run from 0 to reach().
  [[nodiscard]] const std::vector<double>& angles() const { return angles_; }

  /// The share of a source's photons that land inside a region.
  [[nodiscard]] double containment(double energy, position source, const region& circle) const;

private:
  psf(std::vector<double> energies, std::vector<double> angles, std::function<double(double, double)> density)
      : energies_(std::move(energies)), angles_(std::move(angles)), density_(std::move(density)) {}

  std::vector<double> energies_;
  std::vector<double> angles_;
  std::function<double(double, double)> density_;
};

} // namespace fusefit::sky
