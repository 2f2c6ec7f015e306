// The loop of an operation that is one long chain of arithmetic, in which each step waits for the one before.
// Several packs take each step together, and so fill each other's waits.
#pragma once

#include <fusefit/detail/simd/instructions.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>

namespace fusefit::detail {

/// The packs of a turn, as one number.
struct abreast {
  std::array<pack, packs_per_turn> packs;

  explicit abreast(double value) : abreast([=](std::size_t) { return pack(value); }) {}

  /// From the pack that a function gives for each place.
  template <std::invocable<std::size_t> Function>
  explicit abreast(Function pack_at) {
#pragma GCC unroll 4
    for (std::size_t p = 0; p < packs_per_turn; ++p) packs[p] = pack_at(p);
  }

  template <std::invocable<pack, pack> Operation>
  static abreast each(Operation operate, const abreast& a, const abreast& b) {
    return abreast{[&](std::size_t p) { return operate(a.packs[p], b.packs[p]); }};
  }

  friend abreast operator+(const abreast& a, const abreast& b) { return each(std::plus{}, a, b); }
  friend abreast operator-(const abreast& a, const abreast& b) { return each(std::minus{}, a, b); }
  friend abreast operator*(const abreast& a, const abreast& b) { return each(std::multiplies{}, a, b); }
  friend abreast operator/(const abreast& a, const abreast& b) { return each(std::divides{}, a, b); }
};

template <op Code>
[[gnu::flatten]] void map_abreast(const instruction& ins, frame& f) {
  for (std::size_t i = 0; i < f.length; i += turn) {
    const auto operand = [&](std::size_t k) {
      return abreast{[&](std::size_t p) { return load(f.registers[ins.in[k]] + i + p * lanes); }};
    };
    const abreast result = [&] {
      if constexpr (arity(Code) == 1)
        return operation<Code>::value(operand(0));
      else
        return operation<Code>::value(operand(0), operand(1));
    }();
#pragma GCC unroll 4
    for (std::size_t p = 0; p < packs_per_turn; ++p) store(f.slot(ins.out) + i + p * lanes, result.packs[p]);
  }
}

} // namespace fusefit::detail
