// The instructions of the vector machine. Each is a SIMD loop over one block of events.
#pragma once

#include <fusefit/math/exp.hpp>
#include <fusefit/support/lists.hpp>
#include <fusefit/symbolic/op.hpp>
#include <fusefit/symbolic/recipe.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

namespace fusefit::detail {

/// Loops take this many packs a turn, and blocks are padded to a multiple of it.
inline constexpr std::size_t packs_per_turn = 4;
inline constexpr std::size_t turn = packs_per_turn * lanes;

inline constexpr std::size_t most_operands = 10;

/// A product of many numbers, with its exponent kept apart so that it cannot overflow.
struct running_product {
  pack mantissa = pack(1.0);
  pack_bits biased_exponent = pack_bits(std::uint64_t{0});
  std::uint64_t factors = 0; ///< in each lane

  [[gnu::always_inline]] void multiply(pack factor) {
    const pack_bits bits = to_bits(mantissa * factor);
    biased_exponent += bits >> 52;
    mantissa = from_bits((bits & pack_bits(mantissa_bits)) | to_bits(pack(1.0)));
    ++factors;
  }

  [[nodiscard]] double logarithm() const {
    std::array<std::uint64_t, lanes> exponents{};
    biased_exponent.store_unaligned(exponents.data());
    double exponent = -1023.0 * static_cast<double>(factors * lanes);
    for (const std::uint64_t e : exponents) exponent += static_cast<double>(e);
    double all = 1;
    for (const double m : to_array(mantissa)) all *= m;
    return std::log(all) + exponent * std::numbers::ln2;
  }
};

/// The block that instructions work on.
struct frame {
  running_product product;
  const double* const* registers = nullptr; ///< where to read each register: a column, a slot, or a uniform number
  double* slots = nullptr;
  double* spare = nullptr;              ///< a pack for each operand
  std::size_t stride = 0;               ///< doubles from one slot to the next
  std::size_t first = 0;                ///< the block's first event
  std::size_t count = 0;                ///< its events
  std::size_t length = 0;               ///< its events, padded to whole turns
  double* totals = nullptr;             ///< a pack for each total
  double* const* outputs = nullptr;     ///< an array for each store
  const double* const* ahead = nullptr; ///< the next block of each column that has not been prefetched yet
  std::size_t columns_ahead = 0;
  bool rejected = false;

  [[nodiscard]] double* slot(std::size_t r) const { return slots + r * stride; }

  /// A pack of one number, in memory that belongs to the running instruction's n-th operand.
  [[nodiscard]] const double* spread(std::size_t n, double value) const {
    store(spare + n * lanes, pack(value));
    return spare + n * lanes;
  }

  /// A register whose padding has been set to `neutral`. A padded block has all its vectors in slots.
  [[nodiscard]] const double* padded(std::size_t r, double neutral) const {
    if (count != length) [[unlikely]]
      fill_padding(r, neutral);
    return registers[r];
  }

  [[gnu::noinline]] void fill_padding(std::size_t r, double value) const {
    std::fill(slot(r) + count, slot(r) + length, value);
  }

  [[gnu::always_inline]] void add_to_total(std::size_t total, pack value) const {
    store(totals + total * lanes, load(totals + total * lanes) + value);
  }
};

struct instruction {
  using routine = void (*)(const instruction&, frame&);
  routine run = nullptr;
  std::uint32_t out = 0; ///< a slot, a total or an output
  std::array<std::uint32_t, most_operands> in{};
  std::uint32_t varying = 0; ///< bit i says whether operand i has a number for each event
  std::uint32_t row = 0;     ///< the corner of a tile of the outer product
  std::uint32_t column = 0;
  const lookup_table* values = nullptr;
};

inline void broadcast(const instruction& ins, frame& f) {
  std::fill_n(f.slot(ins.out), f.length, *f.registers[ins.in[0]]);
}

inline void search_bins(const instruction& ins, frame& f) {
  const double* const in = f.registers[ins.in[0]];
  std::transform(in, in + f.length, f.slot(ins.out), [&](double x) { return look_up(op::bin, *ins.values, x); });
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
    store(out + i, sure ? bin : by_lane(load(in + i), [&](double x) { return look_up(op::bin, edges, x); }));
  }
}

inline void read_entries(const instruction& ins, frame& f) {
  const pack last(static_cast<double>(ins.values->size() - 1));
  const double* const values = ins.values->data();
  const double* const in = f.registers[ins.in[0]];
  double* const out = f.slot(ins.out);
  for (std::size_t i = 0; i < f.length; i += lanes)
    store(out + i, min(max(pack(0.0), load(in + i)), last) + pack(0x1p52));
  for (double& index : std::span{out, f.length})
    index = values[std::bit_cast<std::uint64_t>(index) & mantissa_bits];
}

inline instruction::routine lookup_routine(op code, const lookup_table& values) {
  if (code == op::entry) return read_entries;
  return has_equal_bins(values) ? compute_bins : search_bins;
}

inline void write_out(const instruction& ins, frame& f) {
  std::copy_n(f.registers[ins.in[0]], f.count, f.outputs[ins.out] + f.first);
}

/// Rejects the block unless operand 2, or the larger of operands 2 and 3, lies between operands 0 and 1.
template <bool Larger>
void check_range(const instruction& ins, frame& f) {
  const pack lo = pack(*f.registers[ins.in[0]]);
  const pack hi = pack(*f.registers[ins.in[1]]);
  const double* const a = f.registers[ins.in[2]];
  const double* const b = f.registers[ins.in[3]];
  pack_mask inside = pack_mask(true);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < f.length; i += lanes) {
    const pack value = Larger ? max(load(a + i), load(b + i)) : load(a + i);
    inside = inside & ((value >= lo) & (value <= hi));
  }
  f.rejected = !all(inside);
}

/// Multiplies the block into the running product, or rejects it for a factor that is negative, extreme or NaN.
inline void multiply_up(const instruction& ins, frame& f) {
  const double* const in = f.padded(ins.in[0], 1.0);
  running_product product = f.product;
  pack least = pack(1.0);
  pack total = pack(0.0); // shows a NaN or an overflow, which `least` would miss
  for (std::size_t i = 0; i < f.length; i += turn) {
    const pack a = load(in + i);
    const pack b = load(in + i + lanes);
    const pack c = load(in + i + 2 * lanes);
    const pack d = load(in + i + 3 * lanes);
    const pack four = (a * b) * (c * d);
    least = min(least, min(min(a, b), min(c, d)));
    total += four;
    product.multiply(four);
  }
  f.rejected = !all((least >= pack(least_factor)) & (total <= pack(0x1p1000)));
  if (!f.rejected) f.product = product;
}

/// Adds Σ a, or Σ a b, to a total.
template <bool Product>
void add_up(const instruction& ins, frame& f) {
  const double* const a = f.padded(ins.in[0], 0.0);
  const double* const b = Product ? f.padded(ins.in[1], 0.0) : nullptr;
  std::array<pack, packs_per_turn> sums;
  sums.fill(pack(0.0));
  for (std::size_t i = 0; i < f.length; i += turn) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < packs_per_turn; ++j) {
      const std::size_t at = i + j * lanes;
      sums[j] = Product ? multiply_add(load(a + at), load(b + at), sums[j]) : load(a + at) + sums[j];
    }
  }
  f.add_to_total(ins.out, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// The sums of a tile, a row of operands and one more fit the registers, and keep two multipliers busy.
inline constexpr std::size_t tile = vector_registers == 32 ? 4 : 3;
static_assert(2 * tile <= most_operands);

/// Adds one tile of the outer product to the totals. A tile on the diagonal is a triangle.
template <std::size_t Rows, bool Diagonal>
void add_tile(const instruction& ins, frame& f) {
  constexpr std::size_t columns = Diagonal ? Rows : tile;
  const auto each_entry = [](auto visit) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (std::size_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
      for (std::size_t c = 0; c < columns; ++c)
        if (!Diagonal || c <= r) visit(r, c);
    }
  };
  std::array<const double*, Rows> left{};
  std::array<const double*, columns> right{};
  for (std::size_t r = 0; r < Rows; ++r) left[r] = f.padded(ins.in[r], 0.0);
  for (std::size_t c = 0; c < columns; ++c) right[c] = f.padded(ins.in[tile + c], 0.0);
  std::array<std::array<pack, columns>, Rows> sums;
  each_entry([&](std::size_t r, std::size_t c) { sums[r][c] = pack(0.0); });
  for (std::size_t i = 0; i < f.length; i += lanes)
    each_entry([&](std::size_t r, std::size_t c) {
      sums[r][c] = multiply_add(load(left[r] + i), load(right[c] + i), sums[r][c]);
    });
  each_entry([&](std::size_t r, std::size_t c) {
    f.add_to_total(ins.out + triangle_size(ins.row + r) + ins.column + c, sums[r][c]);
  });
}

inline instruction::routine tile_routine(std::size_t rows, bool diagonal) {
  return [=]<std::size_t... Last>(std::index_sequence<Last...>) {
    return (diagonal ? std::array{&add_tile<Last + 1, true>...}
                     : std::array{&add_tile<Last + 1, false>...})[rows - 1];
  }(std::make_index_sequence<tile>{});
}

} // namespace fusefit::detail
