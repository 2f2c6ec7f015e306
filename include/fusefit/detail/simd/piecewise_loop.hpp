// The instruction that sums a piecewise polynomial, for events that each lie in a piece of their own.
#pragma once

#include <fusefit/detail/simd/instructions.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusefit::detail {

/// The piece of each point, as the number of inner edges that it has reached.
[[gnu::noinline]] inline void count_edges(std::span<const double> edges, const double* x,
                                          std::span<std::uint64_t> pieces) {
  for (std::size_t first = 0; first < pieces.size(); first += turn) {
    std::array<pack_bits, packs_per_turn> counts;
    counts.fill(pack_bits(std::uint64_t{0}));
    for (const double edge : edges.subspan(1, edges.size() - 2))
#pragma GCC unroll 4
      for (std::size_t p = 0; p < packs_per_turn; ++p)
        counts[p] += reaches(load(x + first + p * lanes), pack(edge));
#pragma GCC unroll 4
    for (std::size_t p = 0; p < packs_per_turn; ++p) counts[p].store_unaligned(&pieces[first + p * lanes]);
  }
}

/// The same by bisection. All the points take each step together, so that none waits for its last one.
[[gnu::noinline]] inline void search_edges(std::span<const double> edges, const double* x,
                                           std::span<std::uint64_t> pieces) {
  std::ranges::fill(pieces, 0);
  for (std::size_t left = edges.size() - 1; left > 1; left -= left / 2)
    for (std::size_t i = 0; i < pieces.size(); ++i)
      pieces[i] += left / 2 * static_cast<std::uint64_t>(x[i] >= edges[pieces[i] + left / 2]);
}

/// Each lane's own piece at its variable t. With n lanes, SIMD first runs along one polynomial, and sums every n-th
/// power in each lane. Only to join those sums does it run across the polynomials.
[[gnu::always_inline]] inline pack sum_pieces(const piecewise& curve, const std::uint64_t* pieces, pack t) {
  pack leap = t;
  for (std::size_t power = 1; power < lanes; power *= 2) leap *= leap;
  const std::array<double, lanes> leaps = to_array(leap);
  std::array<pack, lanes> sums;
#pragma GCC unroll 8
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::array<pack, piecewise::terms / lanes> coefficients;
#pragma GCC unroll 8
    for (std::size_t k = 0; k < coefficients.size(); ++k)
      coefficients[k] = load(curve.coefficients(pieces[lane]) + k * lanes);
    sums[lane] = horner(coefficients, pack(leaps[lane]));
  }
  transpose(sums);
  return horner(sums, t);
}

inline void sum_series(const instruction& ins, frame& f) {
  constexpr std::size_t most_to_count = 12 * lanes;
  const piecewise curve{*ins.values};
  const std::span<const double> edges = curve.edges();
  const double* const in = f.registers[ins.in[0]];
  double* const out = f.slot(ins.out);
  std::array<std::uint64_t, longest_block> pieces; // NOLINT(*-member-init): written before it is read
  (curve.pieces() <= most_to_count ? count_edges : search_edges)(edges, in, {pieces.data(), f.length});
  for (std::size_t i = 0; i < f.length; i += lanes)
    store(out + i,
          piecewise::variable(gather(edges.data(), &pieces[i]), gather(&edges[1], &pieces[i]), load(in + i)));
  for (std::size_t i = 0; i < f.length; i += lanes) store(out + i, sum_pieces(curve, &pieces[i], load(out + i)));
}

} // namespace fusefit::detail
