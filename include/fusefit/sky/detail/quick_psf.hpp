// A PSF between two energies, for looking up millions of times.
#pragma once

#include <fusefit/math/interval.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/psf.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace fusefit::detail {

/// It is linear in the squared chord on each of 128 pieces per octave, to 1e-4. The leading bits of a double number
/// those pieces, so a lookup takes no root and no logarithm.
class quick_psf {
public:
  /// `core` is the least chord over which the PSF changes.
  quick_psf(const sky::psf& spread, interval energies, double core)
      : shift_(start_of(number_of(core * core / 64))), first_(number_of(shift_)) {
    const auto line_on = [&](std::uint64_t piece, double energy) {
      const interval squares{start_of(piece) - shift_, start_of(piece + 1) - shift_};
      const double start = spread(energy, angle_of(std::sqrt(squares.lo)));
      const double slope = (spread(energy, angle_of(std::sqrt(squares.hi))) - start) / squares.width();
      return line{start - slope * squares.lo, slope};
    };
    for (std::uint64_t piece = first_; piece <= number_of(4.1 + shift_); ++piece)
      pieces_.push_back({line_on(piece, energies.lo), line_on(piece, energies.hi)});
  }

  /// A share `along` the way from the lower energy to the upper.
  [[nodiscard]] double operator()(double squared_chord, double along) const {
    const auto& [below, above] = pieces_[number_of(squared_chord + shift_) - first_];
    const double lower = below.intercept + below.slope * squared_chord;
    return lower + along * (above.intercept + above.slope * squared_chord - lower);
  }

private:
  struct line {
    double intercept;
    double slope;
  };

  static constexpr unsigned bits_within = 52 - 7;

  static std::uint64_t number_of(double shifted) { return std::bit_cast<std::uint64_t>(shifted) >> bits_within; }
  static double start_of(std::uint64_t piece) { return std::bit_cast<double>(piece << bits_within); }

  double shift_; ///< of the squares, so that the octaves end before 0
  std::uint64_t first_;
  std::vector<std::array<line, 2>> pieces_;
};

} // namespace fusefit::detail
