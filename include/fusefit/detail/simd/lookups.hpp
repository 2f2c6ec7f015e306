// The instructions that look numbers up in a table.
#pragma once

#include <fusefit/detail/simd/instructions.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusefit::detail {

inline void search_bins(const instruction& ins, frame& f) {
  const double* const in = f.registers[ins.in[0]];
  std::transform(in, in + f.length, f.slot(ins.out),
                 [&](double x) { return operation<op::bin>::value(*ins.values, x); });
}

/// Whether every edge is within a billionth of a bin of its place among equal bins.
inline bool has_equal_bins(const lookup_table& edges) {
  const double width = (edges.back() - edges.front()) / static_cast<double>(edges.size() - 1);
  for (std::size_t i = 0; i < edges.size(); ++i)
    if (std::abs(edges[i] - edges.front() - width * static_cast<double>(i)) > 1e-9 * width) return false;
  return true;
}

/// For equal bins. It searches only for a value next to an edge, or outside them all.
inline void compute_bins(const instruction& ins, frame& f) {
  const lookup_table& edges = *ins.values;
  const auto bins = static_cast<double>(edges.size() - 1);
  const pack first(edges.front());
  const pack density(bins / (edges.back() - edges.front()));
  const double* const in = f.registers[ins.in[0]];
  double* const out = f.slot(ins.out);
  for (std::size_t i = 0; i < f.length; i += lanes) {
    const pack position = (load(in + i) - first) * density - pack(0.5);
    const pack bin = (min(max(position, pack(0.0)), pack(bins - 1)) + pack(0x1p52)) - pack(0x1p52);
    const bool sure = all(abs(position - bin) < pack(0.5 - 1e-6));
    store(out + i,
          sure ? bin : by_lane(load(in + i), [&](double x) { return operation<op::bin>::value(edges, x); }));
  }
}

inline void read_entries(const instruction& ins, frame& f) {
  const pack last(static_cast<double>(ins.values->size() - 1));
  const double* const values = ins.values->data();
  const double* const in = f.registers[ins.in[0]];
  double* const out = f.slot(ins.out);
  for (std::size_t i = 0; i < f.length; i += lanes)
    store(out + i, min(max(pack(0.0), load(in + i)), last) + pack(0x1p52));
#pragma GCC unroll 4 // so short a loop is slow wherever its code crosses a cache line
  for (double& index : std::span{out, f.length})
    index = values[std::bit_cast<std::uint64_t>(index) & mantissa_bits];
}

/// Among a few pieces, counting the edges below a point is quicker than a search. Each lane then picks its piece's
/// column of a table that has a row for each coefficient, and for the middles and the stretches.
template <std::size_t Order>
void sum_series(const instruction& ins, frame& f) {
  constexpr std::size_t most_to_count = 8 * lanes;
  constexpr std::size_t middles = piecewise::terms;
  constexpr std::size_t stretches = middles + 1;
  const piecewise curve{*ins.values};
  const std::span<const double> edges = curve.edges();
  const double* const in = f.registers[ins.in[0]];
  double* const out = f.slot(ins.out);
  if (curve.pieces() > most_to_count) {
    std::transform(in, in + f.length, out,
                   [&](double x) { return series_derivative<Order>::value(*ins.values, x); });
    return;
  }
  alignas(pack) std::array<std::array<double, most_to_count>, stretches + 1> table; // NOLINT(*-member-init)
  for (auto& row : table) store(&row[(curve.pieces() - 1) / lanes * lanes], pack(0.0));
  for (std::size_t k = 0; k < curve.pieces(); ++k) {
    for (std::size_t row = 0; const double c : curve.derivative<Order>(k)) table[row++][k] = c;
    table[middles][k] = curve.middle(k);
    table[stretches][k] = curve.stretch(k);
  }
  for (std::size_t i = 0; i < f.length; i += turn) {
    std::array<pack, packs_per_turn> x;
    std::array<pack, packs_per_turn> piece;
    for (std::size_t p = 0; p < packs_per_turn; ++p) {
      x[p] = min(max(load(in + i + p * lanes), pack(edges.front())), pack(edges.back()));
      piece[p] = pack(0.0);
    }
    for (const double edge : edges.subspan(1, curve.pieces() - 1))
      for (std::size_t p = 0; p < packs_per_turn; ++p)
        piece[p] = select(x[p] >= pack(edge), piece[p] + pack(1.0), piece[p]);
    for (std::size_t p = 0; p < packs_per_turn; ++p) {
      auto own = pick(table, curve.pieces(), piece[p]);
      store(out + i + p * lanes, piecewise::sum(own.data(), (x[p] - own[middles]) * own[stretches]));
    }
  }
}

/// The loop of a look-up in this table.
template <op Code>
instruction::routine loop_for_table(const lookup_table&) = delete;

template <>
inline instruction::routine loop_for_table<op::bin>(const lookup_table& edges) {
  return has_equal_bins(edges) ? compute_bins : search_bins;
}

template <>
inline instruction::routine loop_for_table<op::entry>(const lookup_table& /*values*/) {
  return read_entries;
}

template <>
inline instruction::routine loop_for_table<op::series>(const lookup_table& /*table*/) {
  return sum_series<0>;
}

template <>
inline instruction::routine loop_for_table<op::series_slope>(const lookup_table& /*table*/) {
  return sum_series<1>;
}

template <>
inline instruction::routine loop_for_table<op::series_curvature>(const lookup_table& /*table*/) {
  return sum_series<2>;
}

template <op Code>
struct lookup_loop_column {
  static constexpr auto entry() -> instruction::routine (*)(const lookup_table&) {
    if constexpr (is_lookup(Code)) return loop_for_table<Code>;
    return nullptr;
  }
};

inline instruction::routine lookup_routine(op code, const lookup_table& values) {
  return look_up_row<lookup_loop_column>(code)(values);
}

} // namespace fusefit::detail
