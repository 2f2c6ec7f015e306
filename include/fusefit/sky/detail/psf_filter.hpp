// Convolves images with a PSF, by Fourier transforms on a square grid around a region.
#pragma once

#include <fusefit/sky/detail/radial_profile.hpp>

#include <Eigen/Core>
#include <unsupported/Eigen/FFT>
#include <unsupported/Eigen/SpecialFunctions>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// The angle in degrees that holds all but a thousandth of a PSF at every energy.
inline double margin_for(const radial_profile& spread) {
  const Eigen::ArrayXd whole = spread.inside(180, 0);
  double margin = angle_of(spread.knots().core());
  while (margin < 180 && (spread.inside(margin, 0).array() < 0.999 * whole).any()) margin *= 1.05;
  return margin;
}

class psf_filter {
public:
  /// The images have `side` cells each way, of `cell` radians. A cell is the mean of `samples` squared points. The
  /// PSF is cut off at `margin` degrees, and keeps its integral.
  psf_filter(const radial_profile& spread, double margin, Eigen::Index side, double cell, int samples)
      : wave_numbers_(side), undone_(side) {
    for (Eigen::Index i = 0; i < side; ++i) {
      wave_numbers_(i) = static_cast<double>(std::min(i, side - i));
      const double phase = 2 * pi * wave_numbers_(i) / static_cast<double>(side);
      const double averaged = i == 0 ? 1 : std::sin(phase / 2) / (samples * std::sin(phase / (2 * samples)));
      undone_(i) = 1 / (averaged * (2 + std::cos(phase)) / 3);
    }
    transform_psf(spread, chord_of(margin), side, cell);
  }

  /// The coefficients of the cubic spline through an image, once it is convolved with one row of the PSF.
  [[nodiscard]] Eigen::MatrixXd operator()(const Eigen::MatrixXd& image, Eigen::Index row) {
    const Eigen::Index side = image.rows();
    const Eigen::Index half = side / 2 + 1; // the other waves of a real image are the conjugates of these
    Eigen::MatrixXcd waves(half, side);
    for (Eigen::Index y = 0; y < side; ++y) fourier_.fwd(&waves(0, y), &image(0, y), side);
    Eigen::VectorXcd line(side);
    Eigen::VectorXcd transformed(side);
    for (Eigen::Index x = 0; x < half; ++x) {
      line = waves.row(x);
      fourier_.fwd(transformed.data(), line.data(), side);
      for (Eigen::Index y = 0; y < side; ++y)
        transformed(y) *= undone_(x) * undone_(y) * damping(row, wave_numbers_(x), wave_numbers_(y));
      fourier_.inv(line.data(), transformed.data(), side);
      waves.row(x) = line;
    }
    Eigen::MatrixXd convolved(side, side);
    for (Eigen::Index y = 0; y < side; ++y) fourier_.inv(&convolved(0, y), &waves(0, y), side);
    return convolved;
  }

  /// The least length from this one on that transforms quickly.
  static Eigen::Index quick_length(Eigen::Index length) {
    for (Eigen::Index fours = (length + 3) / 4;; ++fours) {
      Eigen::Index rest = fours;
      for (const int prime : {2, 3, 5})
        while (rest % prime == 0) rest /= prime;
      if (rest == 1) return 4 * fours;
    }
  }

private:
  static constexpr double fineness = 4; ///< entries of the PSF's transform for each wave number

  /// The transform of a round function is its integral with the Bessel function J0.
  void transform_psf(const radial_profile& spread, double margin, Eigen::Index side, double cell) {
    std::vector<quadrature_point> rings;
    for (double from = 0; from < margin;) {
      const double to = std::min(from + std::min(0.3 * (from + spread.knots().core()), cell), margin);
      append(rings, gauss_legendre(4, from, to));
      from = to;
    }
    Eigen::MatrixXd masses(spread.coefficients().rows(), std::ssize(rings));
    Eigen::ArrayXd phases(std::ssize(rings));
    for (Eigen::Index i = 0; const auto [chord, weight] : rings) {
      masses.col(i) = chord * weight * spread(chord);
      phases(i++) = 2 * pi * chord / (fineness * static_cast<double>(side) * cell);
    }
    masses.array().colwise() *= spread.inside(180, 0).array() / masses.rowwise().sum().array().max(smallest);
    transform_.resize(static_cast<Eigen::Index>(fineness * static_cast<double>(side) / sqrt_2) + 2, masses.rows());
    for (Eigen::Index k = 0; k < transform_.rows(); ++k) {
      const Eigen::VectorXd waves = Eigen::bessel_j0(static_cast<double>(k) * phases);
      transform_.row(k) = masses.lazyProduct(waves);
    }
  }

  /// Interpolated in the square of the wave number, in which it starts out straight.
  [[nodiscard]] double damping(Eigen::Index row, double x, double y) const {
    const double squared = fineness * fineness * (x * x + y * y);
    const double below = std::floor(std::sqrt(squared));
    const auto k = static_cast<Eigen::Index>(below);
    return transform_(k, row) +
           (transform_(k + 1, row) - transform_(k, row)) * (squared - below * below) / (2 * below + 1);
  }

  Eigen::ArrayXd wave_numbers_;
  Eigen::ArrayXd undone_;     ///< undoes the blur of each cell's mean, and that of the spline
  Eigen::MatrixXd transform_; ///< of the PSF, with a column for each energy
  Eigen::FFT<double> fourier_{{}, Eigen::FFT<double>::HalfSpectrum};
};

} // namespace fusefit::detail
