// Fits piecewise polynomials to the logarithm of a function, and to some derivatives of that.
//
// A piece is halved until the polynomial through its Chebyshev nodes has negligible last coefficients. The pieces
// of the logarithm depend on it alone, so a value is the same with and without its derivatives.
#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/math/detail/piecewise.hpp>
#include <fusefit/math/detail/region.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The polynomial through some values at the Chebyshev nodes of [-1, 1].
struct node_fit {
  using numbers = piecewise::polynomial;

  numbers powers{};
  double error = 0; ///< the sizes of its last two Chebyshev coefficients

  static double angle(std::size_t node) { return pi * (static_cast<double>(node) + 0.5) / piecewise::terms; }

  explicit node_fit(const numbers& values) {
    static const auto waves = [] {
      std::array<numbers, piecewise::terms> all{};
      for (std::size_t k = 0; k < all.size(); ++k)
        for (std::size_t j = 0; j < all.size(); ++j)
          all[k][j] = (k == 0 ? 1.0 : 2.0) / piecewise::terms * std::cos(static_cast<double>(k) * angle(j));
      return all;
    }();
    numbers chebyshev{1}; // T_k, by rising powers
    numbers before{0, 1}; // T_(k-1)
    for (std::size_t k = 0; k < piecewise::terms; ++k) {
      double c = 0;
      for (std::size_t j = 0; j < piecewise::terms; ++j) c += waves[k][j] * (values[j] - values.front());
      if (k + 2 >= piecewise::terms) error += std::abs(c);
      for (std::size_t j = 0; j < piecewise::terms; ++j) {
        powers[j] += c * chebyshev[j];
        before[j] = (j == 0 ? 0 : 2 * chebyshev[j - 1]) - before[j];
      }
      std::swap(chebyshev, before);
    }
    powers.front() += values.front();
  }
};

class table_builder {
public:
  struct problem {
    /// The logarithm at a point, which is -infinity where the function is 0 and NaN where it fails; then the
    /// derivatives.
    std::function<std::span<const double>(double)> at;
    interval range;
    double accuracy = 0;
    std::size_t most_pieces = 0;
    std::vector<double> floors{};     ///< for each derivative, an error that would not matter
    std::vector<interval> features{}; ///< stretches that may hold a narrow peak, by their middles
  };

  explicit table_builder(problem what) : what_(std::move(what)), sizes_(1 + what_.floors.size()) {
    for (std::size_t k = 0; k < sizes_.size(); ++k) curves_.push_back({{what_.range.lo}, {}});
    is_complete_ = cover(what_.range, true);
  }

  /// The logarithm is curve 0. It is NaN throughout if the function failed, or took too many pieces.
  void write(std::size_t curve, std::span<double> table) const {
    if (is_complete_)
      piecewise::write(curves_[curve].edges, curves_[curve].pieces, table);
    else
      piecewise::write_constant(what_.range, not_a_number, table);
  }

private:
  using numbers = piecewise::polynomial;

  /// A piece that is below this, and 0 in places, has met the underflow of a double and counts as 0.
  static constexpr double least_logarithm = -500;
  /// The error that a derivative may have, as a share of its largest size.
  static constexpr double slope_accuracy = 1e-7;

  struct curve_parts {
    std::vector<double> edges;
    std::vector<numbers> pieces;
  };

  /// The fits to the curves on one piece, and whether they will do.
  struct trial {
    std::vector<node_fit> fits{};
    bool has_value = false;
    bool has_slopes = false;
  };

  bool cover(interval piece, bool needs_value) {
    std::vector<numbers> values(sizes_.size());
    for (std::size_t j = 0; j < piecewise::terms; ++j) {
      const std::span<const double> found =
          what_.at(piece.middle() + piece.width() / 2 * std::cos(node_fit::angle(j)));
      if (!(found.front() < infinity)) return false;
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k][j] = k == 0 || found.front() > -infinity ? found[k] : 0;
    }
    const trial made = judge(piece, std::move(values), needs_value);
    const bool has_value = !needs_value || made.has_value;
    for (std::size_t k = 0; k < curves_.size() && has_value; ++k) {
      if (!(k == 0 ? needs_value : made.has_slopes)) continue;
      if (curves_[k].pieces.size() == what_.most_pieces) return false;
      curves_[k].edges.push_back(piece.hi);
      curves_[k].pieces.push_back(made.fits[k].powers);
    }
    if (has_value && made.has_slopes) return true;
    return std::ranges::all_of(halves(piece), [&](interval half) { return cover(half, !has_value); });
  }

  trial judge(interval piece, std::vector<numbers> values, bool needs_value) {
    // A sliver lies on a kink or a root, and is taken as a constant.
    const double rounding = epsilon * std::max(magnitude(piece).hi, what_.range.width());
    const bool is_sliver = piece.width() < 1e5 * rounding;
    const auto [least, most] = std::ranges::minmax(values.front());
    const bool is_nothing = least == -infinity && most < least_logarithm;
    if (least == -infinity && !is_nothing && !is_sliver) return {};

    const auto top = static_cast<std::size_t>(std::ranges::max_element(values.front()) - values.front().begin());
    trial made{.has_value = true, .has_slopes = true};
    std::vector<double> allowed;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (is_sliver || is_nothing) values[k].fill(is_nothing ? 0 : values[k][top]);
      const auto [lo, hi] = std::ranges::minmax(values[k]);
      const double size = magnitude({lo, hi}).hi;
      sizes_[k] = max(sizes_[k], std::abs(values[k][top]));
      const double noise = 30 * (epsilon * size + (hi - lo) * rounding / piece.width());
      allowed.push_back(noise +
                        (k == 0 ? what_.accuracy : what_.floors[k - 1] + slope_accuracy * max(size, sizes_[k])));
      (k == 0 ? made.has_value : made.has_slopes) &= made.fits.emplace_back(values[k]).error <= allowed[k];
    }
    if (is_nothing) made.fits.front().powers.front() = -infinity;
    made.has_value |= !needs_value;
    if (!is_sliver) check_features(piece, allowed, made);
    return made;
  }

  /// The nodes could miss what is much narrower than the piece.
  void check_features(interval piece, const std::vector<double>& allowed, trial& made) const {
    constexpr double slack = 30;
    double last = -infinity;
    for (const interval feature : what_.features) {
      const double x = feature.middle();
      if (!made.has_value) return;
      if (!piece.contains(x) || 8 * feature.width() > piece.width() || x - last < feature.width()) continue;
      const std::span<const double> found = what_.at(last = x);
      if (found.front() < least_logarithm) continue;
      for (std::size_t k = 0; k < allowed.size(); ++k) {
        const double fitted = horner(made.fits[k].powers, piecewise::variable(piece.lo, piece.hi, x));
        (k == 0 ? made.has_value : made.has_slopes) &= std::abs(fitted - found[k]) <= slack * allowed[k];
      }
    }
  }

  problem what_;
  std::vector<double> sizes_; ///< the largest so far of each curve, where the function is highest on a piece
  std::vector<curve_parts> curves_;
  bool is_complete_ = false;
};

} // namespace fusefit::detail
