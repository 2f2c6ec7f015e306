// The B-splines along one axis of a table.
//
// *Breaks* divide the axis into *pieces*. On each piece, degree + 1 B-splines are polynomials that add up to 1, and
// the others are 0. None is ever negative, so neither is a sum of them that has no negative coefficient.
#pragma once

#include <fusefit/detail/simd/lookups.hpp>
#include <fusefit/math/detail/lookups.hpp>
#include <fusefit/math/interval.hpp>
#include <fusefit/templates/detail/with_slopes.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A number for each B-spline of a piece, up to the cubic ones.
template <real T>
using spline_terms = std::array<T, 4>;

/// The piece that holds a point, and the B-splines there. The first of them has the piece's own number.
template <class Index, real T>
  requires std::same_as<Index, std::size_t> || std::same_as<Index, expression>
struct located {
  Index piece;
  spline_terms<T> splines;
};

class grid_axis {
public:
  /// Beyond the ends, the breaks go on at the widths of the outer pieces.
  grid_axis(std::size_t degree, lookup_table breaks) : degree_(degree), breaks_(share_table(std::move(breaks))) {
    for (std::size_t piece = 0; piece < (has_equal_bins(*breaks_) ? 1 : pieces()); ++piece)
      forms_.push_back(form_of(piece));
  }

  [[nodiscard]] std::size_t degree() const { return degree_; }
  [[nodiscard]] const lookup_table& breaks() const { return *breaks_; }
  [[nodiscard]] std::size_t pieces() const { return breaks_->size() - 1; }
  /// The number of B-splines.
  [[nodiscard]] std::size_t size() const { return pieces() + degree_; }
  [[nodiscard]] double length() const { return breaks_->back() - breaks_->front(); }
  [[nodiscard]] interval extent(std::size_t piece) const { return {(*breaks_)[piece], (*breaks_)[piece + 1]}; }

  [[nodiscard]] located<std::size_t, double> locate(double x) const {
    const std::size_t piece = find_bin(*breaks_, x);
    return {piece, splines_at((x - extent(piece).lo) / extent(piece).width(), form(piece))};
  }

  [[nodiscard]] located<expression, expression> locate(const expression& x) const {
    const expression piece = bin_of(breaks_, x);
    const expression start = entry_of(breaks_, piece);
    const expression t = (x - start) / (entry_of(breaks_, piece + 1) - start);
    // t lies in [0, 1], but interval arithmetic over several pieces has to be told so.
    const expression bounded = with_slopes_of(max(1 - max(1 - t, 0.0), 0.0), t);
    piece_form<expression> found;
    for (std::size_t r = 0; r <= degree_; ++r)
      for (std::size_t s = 0; s <= degree_; ++s) found[r][s] = look_up(r, s, piece);
    return {piece, splines_at(bounded, found)};
  }

  /// The integrals of a piece's B-splines over a part of it, in units of the axis's length.
  [[nodiscard]] spline_terms<double> areas(std::size_t piece, interval part) const {
    const interval whole = extent(piece);
    const double share = part.width() / length();
    spline_terms<double> sums{};
    if (part == whole) {
      for (std::size_t r = 0; r <= degree_; ++r)
        for (const double c : form(piece)[r]) sums[r] += c * share / static_cast<double>(degree_ + 1);
      return sums;
    }
    // Gauss-Legendre's two points are exact for cubics.
    for (const double node : {0.5 - 0.5 * std::numbers::inv_sqrt3, 0.5 + 0.5 * std::numbers::inv_sqrt3}) {
      const auto values = splines_at((part.lo - whole.lo + node * part.width()) / whole.width(), form(piece));
      for (std::size_t r = 0; r <= degree_; ++r) sums[r] += values[r] * share / 2;
    }
    return sums;
  }

  /// The integrals of all B-splines over some windows, in the same units.
  [[nodiscard]] std::vector<double> areas(std::span<const interval> parts) const {
    std::vector<double> sums(size());
    for (const interval window : parts)
      for (std::size_t piece = find_bin(*breaks_, window.lo); piece <= find_bin(*breaks_, window.hi); ++piece) {
        const interval part{std::max(window.lo, extent(piece).lo), std::min(window.hi, extent(piece).hi)};
        if (!(part.width() > 0)) continue;
        const spline_terms<double> found = areas(piece, part);
        for (std::size_t r = 0; r <= degree_; ++r) sums[piece + r] += found[r];
      }
    return sums;
  }

private:
  /// Each B-spline of a piece, as its coefficients of the Bernstein polynomials.
  template <real T>
  using piece_form = std::array<spline_terms<T>, 4>;

  [[nodiscard]] const piece_form<double>& form(std::size_t piece) const {
    return forms_[forms_.size() == 1 ? 0 : piece];
  }

  template <real T>
  [[nodiscard]] spline_terms<T> bernstein_at(const T& t) const {
    const T rest = 1 - t;
    const T offset = t - 0.5;
    const T both = 0.25 - offset * offset; // t (1 - t), in the form that has the tighter bounds
    switch (degree_) {
    case 0: return {1.0};
    case 1: return {rest, t};
    case 2: return {rest * rest, 2 * both, t * t};
    default: return {rest * rest * rest, 3 * both * rest, 3 * both * t, t * t * t};
    }
  }

  /// At the share `t` of the way through a piece.
  template <real T>
  [[nodiscard]] spline_terms<T> splines_at(const T& t, const piece_form<T>& coefficients) const {
    const spline_terms<T> bernstein = bernstein_at(t);
    spline_terms<T> values{};
    for (std::size_t r = 0; r <= degree_; ++r)
      for (std::size_t s = 0; s <= degree_; ++s) values[r] += coefficients[r][s] * bernstein[s];
    return values;
  }

  /// One coefficient of a piece's form; a constant if all pieces agree on it.
  [[nodiscard]] expression look_up(std::size_t r, std::size_t s, const expression& piece) const {
    lookup_table values;
    for (const piece_form<double>& each : forms_) values.push_back(each[r][s]);
    if (std::ranges::min(values) == std::ranges::max(values)) return values.front();
    return entry_of(share_table(std::move(values)), piece);
  }

  /// How far the break that is `offset` after a piece's start lies from that start.
  [[nodiscard]] double knot(std::size_t piece, std::ptrdiff_t offset) const {
    const std::ptrdiff_t wanted = static_cast<std::ptrdiff_t>(piece) + offset;
    const std::ptrdiff_t nearest = std::clamp<std::ptrdiff_t>(wanted, 0, std::ssize(*breaks_) - 1);
    const double beyond = static_cast<double>(wanted - nearest) * extent(wanted < 0 ? 0 : pieces() - 1).width();
    return (*breaks_)[static_cast<std::size_t>(nearest)] - extent(piece).lo + beyond;
  }

  /// De Boor's recursion gives the s-th coefficient if s of its rounds are at the piece's end, and the rest at its
  /// start.
  [[nodiscard]] piece_form<double> form_of(std::size_t piece) const {
    piece_form<double> made{};
    const auto degree = static_cast<std::ptrdiff_t>(degree_);
    for (std::ptrdiff_t r = 0; r <= degree; ++r)
      for (std::ptrdiff_t s = 0; s <= degree; ++s) {
        spline_terms<double> points{};
        points[r] = 1;
        for (std::ptrdiff_t round = 1; round <= degree; ++round)
          for (std::ptrdiff_t j = degree; j >= round; --j) {
            const interval support{knot(piece, j - degree), knot(piece, j + 1 - round)};
            const double place = round <= s ? extent(piece).width() : 0;
            points[j] = std::lerp(points[j - 1], points[j], (place - support.lo) / support.width());
          }
        made[r][s] = points[degree];
      }
    return made;
  }

  std::size_t degree_;
  shared_table breaks_;
  std::vector<piece_form<double>> forms_; ///< for each piece, or one for all if they are equal
};

} // namespace fusefit::detail
