// What an instruction of the vector machine is, and what it works on. Each is a SIMD loop over one block of events.
#pragma once

#include <fusefit/detail/math/pack.hpp>
#include <fusefit/math/compensated.hpp>
#include <fusefit/math/detail/operation_table.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace fusefit::detail {

/// Loops take this many packs a turn, and blocks are padded to a multiple of it.
inline constexpr std::size_t packs_per_turn = 4;
inline constexpr std::size_t turn = packs_per_turn * lanes;

inline constexpr std::size_t longest_block = 512; ///< in events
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
  compensated* wide_totals = nullptr;   ///< all the totals, for an outer product that is too large for packs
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
  std::array<std::uint32_t, 2>
      row_sums{}; ///< the totals that take the sum of a diagonal tile's first row, unless 0
  const lookup_table* values = nullptr;
};

inline void broadcast(const instruction& ins, frame& f) {
  std::fill_n(f.slot(ins.out), f.length, *f.registers[ins.in[0]]);
}

inline void write_out(const instruction& ins, frame& f) {
  std::copy_n(f.registers[ins.in[0]], f.count, f.outputs[ins.out] + f.first);
}

} // namespace fusefit::detail
