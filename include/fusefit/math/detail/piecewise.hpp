// A piecewise polynomial in one table: the number of pieces, their edges, and then the coefficients of each piece.
// Those are by rising powers of a variable that runs from -1 to 1 along the piece. More numbers may follow, unused.
#pragma once

#include <fusefit/detail/math/scalar.hpp>
#include <fusefit/math/detail/interval_arithmetic.hpp>
#include <fusefit/math/detail/op.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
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

  /// A piece's variable is the distance from its middle, times its stretch.
  [[nodiscard]] double middle(std::size_t piece) const {
    return interval{edges_[piece], edges_[piece + 1]}.middle();
  }
  [[nodiscard]] double stretch(std::size_t piece) const { return 2 / (edges_[piece + 1] - edges_[piece]); }
  [[nodiscard]] double local(std::size_t piece, double x) const {
    return min(max((x - middle(piece)) * stretch(piece), -1.0), 1.0);
  }

  /// A piece's polynomial, or its derivative in x.
  template <std::size_t Order>
  [[nodiscard, gnu::always_inline]] polynomial derivative(std::size_t piece) const {
    polynomial c;
    std::copy_n(coefficients_ + piece * terms, terms, c.begin());
    for (std::size_t round = 0; round != Order; ++round)
      for (std::size_t k = 1; k <= terms; ++k)
        c[k - 1] = k < terms ? static_cast<double>(k) * stretch(piece) * c[k] : 0;
    return c;
  }

  /// The polynomial with these coefficients. Four short chains of multiplications run side by side.
  template <std::copyable T>
  [[nodiscard, gnu::always_inline]] static T sum(const T* c, T t) {
    const T square = t * t;
    const T fourth = square * square;
    const auto chain = [&](std::size_t k) {
      return ((c[k + 12] * fourth + c[k + 8]) * fourth + c[k + 4]) * fourth + c[k];
    };
    return (chain(0) + square * chain(2)) + t * (chain(1) + square * chain(3));
  }

  /// The value, or a derivative in x, where a piece's variable is t.
  template <std::size_t Order>
  [[nodiscard, gnu::always_inline]] double at(std::size_t piece, double t) const {
    return sum(derivative<Order>(piece).data(), t);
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

private:
  /// From the Taylor series about the middle of the range.
  static interval bounds_of(polynomial c, interval t) {
    for (std::size_t done = 0; done + 1 < terms; ++done)
      for (std::size_t k = terms - 1; k > done; --k) c[k - 1] += t.middle() * c[k];
    double reach = 0;
    for (std::size_t k = terms - 1; k > 0; --k) reach = (reach + std::abs(c[k])) * t.width() / 2;
    return hull({c.front() - reach, c.front() + reach});
  }

  std::span<const double> edges_;
  const double* coefficients_;
};

} // namespace fusefit::detail
