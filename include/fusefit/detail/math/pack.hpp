// The one place that names xsimd. A pack is as many doubles as one SIMD register holds. Argument-dependent lookup
// finds xsimd's own version of each elementary function that is not defined here or in exp.hpp and log.hpp.
#pragma once

#include <fusefit/detail/math/scalar.hpp>

#include <xsimd/xsimd.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

using pack = xsimd::batch<double>;
using pack_bits = xsimd::batch<std::uint64_t>;
using pack_mask = xsimd::batch_bool<double>;

inline constexpr std::size_t lanes = pack::size;

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr std::size_t vector_registers = 32;
#else
inline constexpr std::size_t vector_registers = 16;
#endif

template <class T>
concept arithmetic = std::same_as<T, double> || std::same_as<T, pack>;

inline std::string_view instruction_set() { return pack::arch_type::name(); }

[[gnu::always_inline]] inline pack load(const double* from) { return pack::load_unaligned(from); }

// xsimd's stores may alias anything, which makes compilers reload every pointer after each one.
[[gnu::always_inline]] inline void store(double* to, pack value) {
  using unaligned [[gnu::vector_size(sizeof(pack)), gnu::aligned(alignof(double))]] = double;
  *reinterpret_cast<unaligned*>(to) = value.data;
}

[[gnu::always_inline]] inline pack_bits to_bits(pack x) { return pack_bits::register_type(x.data); }
[[gnu::always_inline]] inline pack from_bits(pack_bits x) { return pack::register_type(x.data); }

inline std::array<double, lanes> to_array(pack x) {
  std::array<double, lanes> values{};
  x.store_unaligned(values.data());
  return values;
}

template <std::invocable<double> Function>
[[gnu::noinline]] pack by_lane(pack x, Function function) {
  std::array<double, lanes> values = to_array(x);
  for (double& value : values) value = function(value);
  return load(values.data());
}

inline double lane_sum(pack x) {
  double sum = 0;
  for (const double value : to_array(x)) sum += value;
  return sum;
}

inline bool all(pack_mask mask) { return xsimd::all(mask); }

[[gnu::always_inline]] inline pack select(pack_mask condition, pack yes, pack no) {
  return xsimd::select(condition, yes, no);
}

/// a * b + c, rounded once where the hardware can.
[[gnu::always_inline]] inline pack multiply_add(pack a, pack b, pack c) {
#ifdef __AVX512F__ // xsimd 8.1 multiplies and adds there
  return _mm512_fmadd_pd(a, b, c);
#else
  return xsimd::fma(a, b, c);
#endif
}

/// The values at one place for each lane.
[[gnu::always_inline]] inline pack gather(const double* values, const std::uint64_t* places) {
  pack::register_type found{};
  for (std::size_t lane = 0; lane < lanes; ++lane) found[lane] = values[places[lane]];
  return found;
}

/// 1 where a >= b, and else 0.
[[gnu::always_inline]] inline pack_bits reaches(pack a, pack b) {
  return pack_bits::register_type(-(a.data >= b.data));
}

/// Swaps rows and lanes, in squares of growing size. Compilers make one shuffle of each list.
template <std::size_t Size = 1>
[[gnu::always_inline]] inline void transpose(std::array<pack, lanes>& rows) {
  const auto swap_corners = []<std::size_t... Lane>(pack& upper, pack& lower, std::index_sequence<Lane...>) {
    const pack::register_type a = upper.data;
    const pack::register_type b = lower.data;
    upper.data = pack::register_type{((Lane & Size) == 0 ? a[Lane] : b[Lane ^ Size])...};
    lower.data = pack::register_type{((Lane & Size) == 0 ? a[Lane ^ Size] : b[Lane])...};
  };
#pragma GCC unroll 8
  for (std::size_t row = 0; row < lanes; ++row)
    if ((row & Size) == 0) swap_corners(rows[row], rows[row + Size], std::make_index_sequence<lanes>{});
  if constexpr (2 * Size < lanes) transpose<2 * Size>(rows);
}

// A NaN in `a` comes through. xsimd's releases disagree on that, so the comparison is spelt out.
#if defined(__AVX512F__) // with a mask, since GCC 12 warns falsely inside the plain ones
[[gnu::always_inline]] inline pack min(pack a, pack b) { return _mm512_maskz_min_pd(0xFF, b, a); }
[[gnu::always_inline]] inline pack max(pack a, pack b) { return _mm512_maskz_max_pd(0xFF, b, a); }
#elif defined(__AVX__)
[[gnu::always_inline]] inline pack min(pack a, pack b) { return _mm256_min_pd(b, a); }
[[gnu::always_inline]] inline pack max(pack a, pack b) { return _mm256_max_pd(b, a); }
#else
[[gnu::always_inline]] inline pack min(pack a, pack b) { return b.data < a.data ? b.data : a.data; }
[[gnu::always_inline]] inline pack max(pack a, pack b) { return b.data > a.data ? b.data : a.data; }
#endif

} // namespace fusefit::detail
