// Round patterns on the sky: a PSF, and what convolving it with discs and Gaussians makes of it.
//
// Distances are chords. A pattern changes fastest at an *edge*, which is a disc's rim or else the centre, and there
// on the scale of the PSF's *core*. So it is tabulated at equal steps in asinh((chord - edge) / core).
#pragma once

#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/cubic_spline.hpp>
#include <fusefit/sky/detail/morphology.hpp>
#include <fusefit/sky/psf.hpp>

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// Energies in a band, between which a PSF is linear in ln E to a relative `tolerance`. The knots are among them.
inline grid rows_for(const sky::psf& spread, interval band, const std::vector<double>& knots, double tolerance) {
  std::vector<double> rows = knots_in(band, knots);
  for (std::size_t k = 1; k < rows.size();) {
    const double length = std::log(rows[k] / rows[k - 1]);
    const double middle = rows[k - 1] * std::exp(length / 2);
    const double chord = (spread(rows[k - 1], 0) + spread(rows[k], 0)) / 2;
    if (length > 1 || (length > 0.02 && std::abs(spread(middle, 0) - chord) > tolerance * chord))
      rows.insert(rows.begin() + static_cast<std::ptrdiff_t>(k), middle);
    else
      ++k;
  }
  return {rows, true, "the energies of the band"};
}

/// The knots of a profile. They reach across the whole sphere, to either side of any edge.
class radial_knots {
public:
  radial_knots(const sky::psf& spread, const std::vector<double>& energies) : core_(chord_of(spread.reach())) {
    for (const double energy : energies) {
      const double peak = spread(energy, 0);
      double angle = 1e-6 * spread.reach();
      while (chord_of(angle) < core_ && std::abs(spread(energy, angle) - peak) <= peak / 2) angle *= 1.1;
      core_ = std::min(core_, chord_of(angle));
    }
    // The step at the end of the PSF lies halfway between two knots, so that it keeps its integral.
    const double end = std::asinh(chord_of(spread.reach()) / core_);
    step_ = end / (std::ceil(end / 0.05) + 0.5);
    middle_ = std::ceil(std::asinh(2 / core_) / step_) + 3;
  }

  /// Where the sharpest PSF has fallen to half.
  [[nodiscard]] double core() const { return core_; }
  [[nodiscard]] Eigen::Index size() const { return 2 * static_cast<Eigen::Index>(middle_) + 1; }

  /// The place among the knots of a distance beyond the edge.
  template <real T>
  [[nodiscard]] T place_of(const T& distance) const {
    using std::asinh;
    return asinh(distance / core_) / step_ + middle_;
  }

  [[nodiscard]] double distance_at(double place) const { return core_ * std::sinh((place - middle_) * step_); }
  [[nodiscard]] double step() const { return step_; }

private:
  double core_;
  double step_ = 0;
  double middle_ = 0;
};

/// A function of the distance from a centre, for each of some energies.
class radial_profile {
public:
  /// A PSF.
  radial_profile(const sky::psf& spread, const std::vector<double>& energies)
      : radial_profile({spread, energies}, std::ssize(energies), 0, chord_of(spread.reach()), [&](double chord) {
          return Eigen::VectorXd::NullaryExpr(std::ssize(energies),
                                              [&](Eigen::Index k) { return spread(energies[k], angle_of(chord)); })
              .eval();
        }) {}

  [[nodiscard]] const radial_knots& knots() const { return knots_; }
  [[nodiscard]] double edge() const { return edge_; }
  /// Those of its spline: a row for each energy, and a column for each knot.
  [[nodiscard]] const Eigen::MatrixXd& coefficients() const { return coefficients_; }

  [[nodiscard]] Eigen::VectorXd operator()(double chord) const {
    Eigen::VectorXd values = Eigen::VectorXd::Zero(coefficients_.rows());
    add(values, knots_.place_of(chord - edge_), 1);
    return values;
  }

  /// Its integral over a circle, whose radius and whose offset from the centre are in degrees.
  [[nodiscard]] Eigen::VectorXd inside(double radius, double offset) const {
    const auto share = [&, apart = chord_of(offset), rim = chord_of(radius)](double ring) {
      return share_inside(ring, apart, rim);
    };
    const auto [least, most] = crossing_rings(offset, radius);
    const auto whole = [](double) { return 1.0; };
    Eigen::VectorXd sum = integral({chord_of(least), chord_of(most)}, share);
    if (offset < radius) sum += integral({0, chord_of(least)}, whole);
    if (offset + radius > 180) sum += integral({chord_of(most), 2}, whole);
    return sum;
  }

  /// The same as a function of the offset.
  [[nodiscard]] radial_profile inside(double radius) const {
    return {knots_, coefficients_.rows(), chord_of(radius), reach_ + std::abs(chord_of(radius)),
            [&](double chord) { return inside(std::abs(radius), angle_of(chord)); }};
  }

  /// Convolved with a disc or a Gaussian of unit flux, whose size is in degrees. Its sign matters only for the
  /// edge.
  [[nodiscard]] radial_profile spread_by(source_form form, double size) const {
    if (std::abs(size) * degree < 1e-4 * knots_.core()) return *this;
    if (form == source_form::gaussian) return blurred(std::abs(size) * degree);
    radial_profile disc = inside(size);
    disc.coefficients_ /= solid_angle(size);
    return disc;
  }

private:
  /// The function is even, which carries it to the knots that lie a little beyond the centre.
  template <std::invocable<double> Function>
  radial_profile(const radial_knots& knots, Eigen::Index energies, double edge, double reach, const Function& at)
      : knots_(knots), edge_(edge), reach_(std::min(reach, 2.0)) {
    Eigen::MatrixXd samples = Eigen::MatrixXd::Zero(energies, knots_.size());
    for (Eigen::Index knot = 0; knot < knots_.size(); ++knot) {
      const double chord = edge + knots_.distance_at(static_cast<double>(knot));
      if (chord > -0.9 * (std::abs(edge) + knots_.core()) && std::min(chord, 2.0) <= reach_)
        samples.col(knot) = at(std::min(std::abs(chord), 2.0));
    }
    coefficients_ = spline_through(samples);
  }

  /// On the sphere a Gaussian is exp(-chord² / 2 sigma²), whose mean over a ring has a closed form.
  [[nodiscard]] radial_profile blurred(double sigma) const {
    const double variance = sigma * sigma;
    const double norm = -2 * pi * variance * std::expm1(-2 / variance);
    const double width = 6.5 * sigma;
    return {knots_, coefficients_.rows(), 0, reach_ + width, [&](double offset) {
              return integral({std::max(offset - width, 0.0), offset + width}, [&](double ring) {
                const double sines = sine_of(ring) * sine_of(offset);
                const double gap = (ring * ring + offset * offset) / 2 - std::pow(ring * offset / 2, 2) - sines;
                return std::exp(-gap / variance) * Eigen::numext::bessel_i0e(sines / variance) / norm;
              });
            }};
  }

  /// Of itself times a weight, over the rings between two chords. The points crowd towards both ends, where the
  /// weight may go as a square root.
  template <std::invocable<double> Weight>
  [[nodiscard]] Eigen::VectorXd integral(interval rings, const Weight& weight) const {
    static const std::vector<quadrature_point> rule = gauss_legendre(8, 0, 1);
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(coefficients_.rows());
    const double first = knots_.place_of(rings.lo - edge_);
    const double length = std::min(knots_.place_of(rings.hi - edge_), knots_.place_of(reach_ - edge_) + 2) - first;
    const int panels = length > 0 ? 2 + static_cast<int>(length * knots_.step()) : 0;
    for (int panel = 0; panel < panels; ++panel)
      for (const auto [x, size] : rule) {
        const double t = (panel + x) / panels;
        const double place = first + length * t * t * (3 - 2 * t);
        const double distance = knots_.distance_at(place);
        const double width = std::sqrt(distance * distance + knots_.core() * knots_.core()) * knots_.step() *
                             length * 6 * t * (1 - t) * size / panels;
        const double ring = edge_ + distance;
        if (ring <= 2) add(sum, place, 2 * pi * ring * width * weight(ring));
      }
    return sum;
  }

  void add(Eigen::VectorXd& sum, double place, double factor) const {
    const auto [first, weights] = taps_at(place, knots_.size());
    sum += (factor * weights[0]) * coefficients_.col(first) + (factor * weights[1]) * coefficients_.col(first + 1) +
           (factor * weights[2]) * coefficients_.col(first + 2) +
           (factor * weights[3]) * coefficients_.col(first + 3);
  }

  radial_knots knots_;
  double edge_;
  double reach_; ///< beyond which it is 0
  Eigen::MatrixXd coefficients_;
};

/// The rows of the profiles of an instrument. A table is linear between its own energies already.
inline grid profile_rows(const sky::psf& spread, interval band, std::vector<double> knots = {}) {
  append(knots, spread.energies());
  return rows_for(spread, band, knots, 2e-3);
}

} // namespace fusefit::detail
