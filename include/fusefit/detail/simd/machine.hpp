// Runs programs block by block. One machine belongs to one thread, and its memory does not depend on the events.
#pragma once

#include <fusefit/detail/simd/program.hpp>
#include <fusefit/detail/util/aligned.hpp>
#include <fusefit/math/compensated.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

using column_pointers = std::span<const double* const>;

/// Totals as SIMD lanes hold them. They are plain sums, so they are emptied every few thousand events.
class lane_totals {
public:
  void reserve(std::size_t totals) {
    if (packs_.size() < totals * lanes) packs_.resize(totals * lanes);
  }

  /// Where a program adds those of its totals that are not packed. They need no emptying.
  void send_others_to(std::span<compensated> totals) { wide_ = totals.data(); }

  void empty_into(std::span<compensated> totals) {
    if (product_.factors != 0) totals[0] += product_.logarithm();
    product_ = {};
    for (std::size_t i = 0; i < totals.size(); ++i) {
      totals[i] += lane_sum(load(&packs_[i * lanes]));
      store(&packs_[i * lanes], pack(0.0));
    }
  }

private:
  friend class machine;
  running_product product_;
  aligned_doubles packs_;
  compensated* wide_ = nullptr;
};

class machine {
public:
  /// After this, loading and running `p` allocates nothing.
  void reserve(const program& p) {
    const auto at_least = [](auto& memory, std::size_t size) { memory.resize(std::max(memory.size(), size)); };
    at_least(slots_, p.slots * stride(p));
    at_least(uniforms_, p.uniforms.initial().size());
    at_least(registers_, p.slots + p.uniforms.initial().size());
  }

  /// `p` must outlive the runs that follow.
  void load(const program& p, std::span<const double> inputs) {
    reserve(p);
    program_ = &p;
    std::copy_n(p.uniforms.initial().data(), p.uniforms.initial().size(), uniforms_.begin());
    p.uniforms.set_inputs(uniforms_, inputs);
    p.uniforms.run(uniforms_);
    for (std::size_t r = 0; r < p.slots; ++r) registers_[r] = &slots_[r * stride(p)];
    for (std::size_t i = 0; i < p.uniforms.initial().size(); ++i) registers_[p.slots + i] = &uniforms_[i];
  }

  /// Runs over the events from `begin` to `end`. Returns `end`, or the start of the first block that fails a
  /// check; that block has added nothing.
  std::size_t run(column_pointers columns, std::size_t begin, std::size_t end, lane_totals& totals,
                  std::span<double* const> outputs = {}) {
    const program& p = *program_;
    alignas(64) std::array<double, most_operands * lanes> spare; // NOLINT(*-member-init): written before it is read
    frame f{.product = totals.product_,
            .registers = registers_.data(),
            .slots = slots_.data(),
            .spare = spare.data(),
            .stride = stride(p),
            .totals = totals.packs_.data(),
            .wide_totals = p.packed_totals < p.totals ? totals.wide_ : nullptr,
            .outputs = outputs.data()};
    const bool is_wide = p.columns.size() > most_streams;
    for (f.first = begin; f.first < end; f.first += f.count) {
      f.count = std::min(p.block, end - f.first);
      f.length = (f.count + turn - 1) / turn * turn;
      show_columns(columns, f);
      look_ahead(columns, end, f);
      for (auto ins = p.instructions.begin(); ins != p.instructions.end() && !f.rejected; ++ins) {
        ins->run(*ins, f);
        if (is_wide && f.columns_ahead != 0) prefetch(f.ahead[--f.columns_ahead], f.count);
      }
      if (f.rejected) break;
    }
    totals.product_ = f.product;
    return f.first;
  }

  /// Runs a program that only stores.
  void map(column_pointers columns, std::size_t count, std::span<double* const> outputs) {
    lane_totals none;
    run(columns, 0, count, none, outputs);
  }

private:
  /// The processor follows this many columns by itself. More are prefetched, one after each instruction.
  static constexpr std::size_t most_streams = 6;

  static void prefetch(const double* values, std::size_t count) {
    for (std::size_t i = 0; i < count; i += 8) __builtin_prefetch(values + i, 0, 2);
  }

  /// A cache line between slots keeps them from sharing cache sets.
  static std::size_t stride(const program& p) { return p.block + 8; }

  /// Columns are read where they lie, except in a padded block, which repeats its last event.
  void show_columns(column_pointers columns, const frame& f) {
    for (std::size_t r = 0; r < program_->columns.size(); ++r) {
      const double* const from = columns[program_->columns[r]] + f.first;
      registers_[r] = from;
      if (f.count == f.length) continue;
      std::copy_n(from, f.count, f.slot(r));
      f.fill_padding(r, from[f.count - 1]);
      registers_[r] = f.slot(r);
    }
  }

  /// Lists the next block of some columns, for the exponentials to prefetch while their arithmetic runs.
  void look_ahead(column_pointers columns, std::size_t end, frame& f) {
    f.ahead = ahead_.data();
    f.columns_ahead = f.first + 2 * f.count <= end ? std::min(ahead_.size(), program_->columns.size()) : 0;
    for (std::size_t r = 0; r < f.columns_ahead; ++r) ahead_[r] = columns[program_->columns[r]] + f.first + f.count;
  }

  std::array<const double*, 32> ahead_{};
  const program* program_ = nullptr;
  aligned_doubles slots_;
  std::vector<double> uniforms_;
  std::vector<const double*> registers_;
};

} // namespace fusefit::detail
