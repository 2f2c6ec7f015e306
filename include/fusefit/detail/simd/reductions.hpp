// The instructions that take a whole block to a few numbers: checks, the running product, sums and outer products.
#pragma once

#include <fusefit/detail/graph/recipe.hpp>
#include <fusefit/detail/simd/instructions.hpp>
#include <fusefit/detail/util/lists.hpp>

#include <array>
#include <cstddef>
#include <utility>

namespace fusefit::detail {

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

/// The same for a number that all events share.
inline void add_up_uniform(const instruction& ins, frame& f) {
  f.add_to_total(ins.out, pack(*f.registers[ins.in[0]] * (static_cast<double>(f.count) / lanes)));
}

/// The sums of a tile, a row of operands and one more fit the registers, and keep two multipliers busy.
inline constexpr std::size_t tile = vector_registers == 32 ? 4 : 3;
static_assert(2 * tile <= most_operands);

inline std::size_t total_of_entry(const instruction& tile_step, std::size_t r, std::size_t c) {
  return tile_step.out + triangle_size(tile_step.row + r) + tile_step.column + c;
}

/// Adds a tile's sums, which are a pack each and row by row, to the totals of an outer product that has no packs.
[[gnu::noinline]] inline void add_to_wide_totals(const instruction& ins, const frame& f, const double* sums,
                                                 std::size_t rows) {
  for (std::size_t r = 0; r < rows; ++r)
    for (std::size_t c = 0; c < (ins.row == ins.column ? r + 1 : tile); ++c, sums += lanes)
      f.wide_totals[total_of_entry(ins, r, c)] += lane_sum(load(sums));
}

/// Adds one tile of the outer product to the totals. A tile on the diagonal is a triangle, which leaves its loop
/// the time to sum each row's left operand as well.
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
  std::array<pack, Rows> row_sums;
  row_sums.fill(pack(0.0));
  for (std::size_t i = 0; i < f.length; i += lanes)
    each_entry([&](std::size_t r, std::size_t c) {
      sums[r][c] = multiply_add(load(left[r] + i), load(right[c] + i), sums[r][c]);
      if (Diagonal && c == r) row_sums[r] += load(left[r] + i);
    });
  for (const std::size_t first : ins.row_sums)
    each_entry([&](std::size_t r, std::size_t c) {
      if (Diagonal && c == r && first != 0) f.add_to_total(first + r, row_sums[r]);
    });
  if (f.wide_totals == nullptr) [[likely]] {
    each_entry([&](std::size_t r, std::size_t c) { f.add_to_total(total_of_entry(ins, r, c), sums[r][c]); });
    return;
  }
  alignas(64) std::array<double, tile * tile * lanes> stored; // NOLINT(*-member-init): written before it is read
  std::size_t entries = 0;
  each_entry([&](std::size_t r, std::size_t c) { store(&stored[lanes * entries++], sums[r][c]); });
  add_to_wide_totals(ins, f, stored.data(), Rows);
}

inline instruction::routine tile_routine(std::size_t rows, bool diagonal) {
  return [=]<std::size_t... Last>(std::index_sequence<Last...>) {
    return (diagonal ? std::array{&add_tile<Last + 1, true>...}
                     : std::array{&add_tile<Last + 1, false>...})[rows - 1];
  }(std::make_index_sequence<tile>{});
}

} // namespace fusefit::detail
