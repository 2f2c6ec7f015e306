// A piecewise polynomial in one table: the number of pieces, their edges, and then the coefficients of each piece.
// Those are by rising powers of a variable that runs from -1 to 1 along the piece. More numbers may follow, unused.
#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/math/detail/disc_arithmetic.hpp>
#include <fusefit/math/detail/interval_arithmetic.hpp>
#include <fusefit/math/detail/op.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

namespace fusefit::detail {

/// Reads such a table. Beyond the edges it is as at the nearer one.
class piecewise {
public:
  static constexpr std::size_t terms = 16;
  using polynomial = std::array<double, terms>;

  explicit piecewise(const lookup_table& table)
      : edges_(&table[1], static_cast<std::size_t>(table.front()) + 1), coefficients_(&edges_.back() + 1) {}

  /// How many numbers a table of so many pieces takes.
  static constexpr std::size_t length(std::size_t pieces) { return 2 + pieces * (1 + terms); }

  /// Fills the start of a table. There is one more edge than pieces.
  static void write(std::span<const double> edges, std::span<const polynomial> pieces, std::span<double> table) {
    table.front() = static_cast<double>(pieces.size());
    auto next = std::ranges::copy(edges, table.begin() + 1).out;
    for (const polynomial& piece : pieces) next = std::ranges::copy(piece, next).out;
  }

  static void write_constant(interval range, double value, std::span<double> table) {
    write(std::array{range.lo, range.hi}, std::array<polynomial, 1>{{{value}}}, table);
  }

  [[nodiscard]] std::span<const double> edges() const { return edges_; }
  [[nodiscard]] std::size_t pieces() const { return edges_.size() - 1; }
  [[nodiscard]] std::size_t piece_of(double x) const { return find_bin(edges_, x); }

  /// The variable at x of the piece between two edges.
  template <real T>
  [[nodiscard, gnu::always_inline]] static T variable(T lo, T hi, T x) {
    return min(max(((x - lo) - (hi - x)) / (hi - lo), T(-1.0)), T(1.0));
  }
  [[nodiscard]] double local(std::size_t piece, double x) const {
    return variable(edges_[piece], edges_[piece + 1], x);
  }

  [[nodiscard]] const double* coefficients(std::size_t piece) const { return coefficients_ + piece * terms; }

  /// A piece's polynomial, or its derivative in x.
  template <std::size_t Order>
  [[nodiscard, gnu::always_inline]] polynomial derivative(std::size_t piece) const {
    const double stretch = 2 / (edges_[piece + 1] - edges_[piece]);
    polynomial c;
    std::copy_n(coefficients(piece), terms, c.begin());
    for (std::size_t round = 0; round != Order; ++round)
      for (std::size_t k = 1; k <= terms; ++k) c[k - 1] = k < terms ? static_cast<double>(k) * stretch * c[k] : 0;
    return c;
  }

  template <std::size_t Order>
  [[nodiscard]] interval bounds(interval x) const {
    interval all{infinity, -infinity};
    for (std::size_t piece = piece_of(x.lo), last = piece_of(x.hi); piece <= last; ++piece) {
      const interval part = bounds_of(derivative<Order>(piece), {local(piece, x.lo), local(piece, x.hi)});
      all = {std::min(all.lo, part.lo), std::max(all.hi, part.hi)};
    }
    return all;
  }

  /// Unbounded, unless the disc's real interval lies in one piece or beyond all.
  template <std::size_t Order>
  [[nodiscard]] leeway leeway_of(disc x) const {
    const interval real_part{x.centre - x.on_interval(), x.centre + x.on_interval()};
    if (real_part.hi < edges_.front() || real_part.lo > edges_.back()) return {};
    const std::size_t piece = piece_of(x.centre);
    const interval ends{edges_[piece], edges_[piece + 1]};
    if (!(ends.lo < real_part.lo && real_part.hi < ends.hi)) return unbounded;
    const polynomial c = derivative<Order>(piece);
    double size = 0;
    for (const double coefficient : c) size += std::abs(coefficient);
    const double reach = reach_of(about(local(piece, x.centre), c), 2 * x.radius / ends.width());
    return reach <= std::exp(most_growth) * size ? reach / x.radius * x + leeway{0, epsilon * size} : unbounded;
  }

private:
  /// The Taylor series about t.
  static polynomial about(double t, polynomial c) {
    for (std::size_t done = 0; done + 1 < terms; ++done)
      for (std::size_t k = terms - 1; k > done; --k) c[k - 1] += t * c[k];
    return c;
  }

  /// The most that a series strays from its first term within a radius.
  static double reach_of(const polynomial& c, double radius) {
    double reach = 0;
    for (std::size_t k = terms - 1; k > 0; --k) reach = (reach + std::abs(c[k])) * radius;
    return reach;
  }

  static interval bounds_of(polynomial c, interval t) {
    c = about(t.middle(), c);
    const double reach = reach_of(c, t.width() / 2);
    return hull({c.front() - reach, c.front() + reach});
  }

  std::span<const double> edges_;
  const double* coefficients_;
};

} // namespace fusefit::detail
