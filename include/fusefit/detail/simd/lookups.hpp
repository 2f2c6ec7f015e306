// The instructions that look numbers up in a table.
#pragma once

#include <fusefit/detail/simd/piecewise_loop.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusefit::detail {

/// One event after another, without SIMD.
template <op Code>
void look_up_each(const instruction& ins, frame& f) {
  const double* const in = f.registers[ins.in[0]];
  std::transform(in, in + f.length, f.slot(ins.out),
                 [&](double x) { return operation<Code>::value(*ins.values, x); });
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

/// The loop of a look-up in this table.
template <op Code>
instruction::routine loop_for_table(const lookup_table&) = delete;

template <>
inline instruction::routine loop_for_table<op::bin>(const lookup_table& edges) {
  return has_equal_bins(edges) ? compute_bins : look_up_each<op::bin>;
}

template <>
inline instruction::routine loop_for_table<op::entry>(const lookup_table& /*values*/) {
  return read_entries;
}

template <>
inline instruction::routine loop_for_table<op::series>(const lookup_table& /*table*/) {
  return sum_series;
}

template <>
inline instruction::routine loop_for_table<op::series_slope>(const lookup_table& /*table*/) {
  return look_up_each<op::series_slope>;
}

template <>
inline instruction::routine loop_for_table<op::series_curvature>(const lookup_table& /*table*/) {
  return look_up_each<op::series_curvature>;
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
