// Turns a recipe into instructions for the vector machine.
//
// No node owns an array. A result goes into a slot that an operand has just given up, so a running exponent or
// sum stays in one place, and a whole model needs a handful of slots that fit the first-level cache.
#pragma once

#include <fusefit/detail/graph/recipe.hpp>
#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/detail/simd/fusion.hpp>
#include <fusefit/detail/simd/lookups.hpp>
#include <fusefit/detail/simd/reductions.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Registers are numbered: first the columns, then the other slots, then the values of `uniforms`.
struct program {
  std::vector<instruction> instructions;
  tape uniforms;
  std::vector<std::size_t> columns; ///< which column each of the first registers shows
  std::size_t slots = 0;            ///< those of the columns included
  std::size_t totals = 0;
  std::size_t packed_totals = 0; ///< the first so many are kept in lanes; a large outer product is not
  std::size_t block = 0;         ///< events in a block
  std::vector<std::shared_ptr<const lookup_table>> tables;
};

class assembler {
public:
  explicit assembler(recipe& source) : g_(source.nodes), uses_(g_.size()) {
    const std::vector<node_id> roots = source.roots();
    for (const node_id root : roots) ++uses_[root];
    for (const node_id id : g_.needed(roots))
      for (const node_id used : g_[id].used()) ++uses_[used];

    for (const recipe::check& check : source.checks) add_check(check);
    // Checks come first, so a rejected block has added nothing to any total.
    if (source.product != no_node) effect({multiply_up}, {vector(source.product)});
    for (std::uint32_t i = 0; i < source.stores.size(); ++i) effect({write_out, i}, {vector(source.stores[i])});
    program_.totals = source.totals();
    program_.packed_totals = source.left.size() <= most_packed_scores ? source.totals() : source.sums.size();
    // The outer product goes first, so that sums find its vectors computed.
    const std::size_t summed = add_outer_product(source);
    for (std::uint32_t i = 0; i < source.sums.size(); ++i)
      if (i == 0 || i > summed) add_sum(i, source.sums[i]);
  }

  program finish() && {
    program_.uniforms = tape{g_, uniforms_};
    allocate_slots();
    for (pending& step : steps_) {
      for (std::size_t i = 0; i < step.operands.size(); ++i) step.ins.in[i] = register_of(step.operands[i]);
      if (step.result != no_node) step.ins.out = slot_[step.result];
      program_.instructions.push_back(step.ins);
    }
    constexpr std::size_t cache = std::size_t{28} * 1024 / sizeof(double);
    program_.block = longest_block;
    while (program_.block > shortest_block && program_.block * program_.slots > cache) program_.block /= 2;
    return std::move(program_);
  }

  static constexpr std::size_t shortest_block = 256; ///< below this, starting loops costs more than the cache saves

private:
  /// Above this, a pack for each entry of the outer product and each thread would be most of the memory in use.
  static constexpr std::size_t most_packed_scores = 256;

  struct operand {
    node_id id = zero_node;
    bool in_slot = false;
  };

  struct pending {
    instruction ins;
    std::vector<operand> operands;
    node_id result = no_node;
  };

  void effect(instruction ins, std::vector<operand> operands) { steps_.push_back({ins, std::move(operands)}); }

  [[nodiscard]] bool computed(node_id id) const { return id < computed_.size() && computed_[id] != 0; }

  operand uniform(node_id id) {
    uniforms_.push_back(id);
    return {id, false};
  }

  /// Has the node computed into a slot, if it has not been yet.
  operand vector(node_id root) {
    for (start(root); !open_.empty();) {
      if (const node_id missing = oldest_missing(open_.back()); missing != no_node) {
        start(missing);
        continue;
      }
      computed_[open_.back().result] = 1;
      steps_.push_back(std::move(open_.back()));
      open_.pop_back();
    }
    return {root, true};
  }

  void start(node_id id) {
    if (computed(id)) return;
    computed_.resize(g_.size());
    if (g_[id].code != op::column) return open_.push_back(choose(id));
    columns_.push_back(id);
    computed_[id] = 1;
  }

  /// The oldest operand goes first: in a long sum that is the sum so far, and few slots are alive at once.
  [[nodiscard]] node_id oldest_missing(const pending& step) const {
    node_id oldest = no_node;
    for (const operand& o : step.operands)
      if (o.in_slot && !computed(o.id)) oldest = std::min(oldest, o.id);
    return oldest;
  }

  /// The first pattern that fits, or else the bare operation on slots.
  pending choose(node_id id) {
    const node n = g_[id];
    if (!n.varies()) return {{broadcast}, {uniform(id)}, id};
    if (is_lookup(n.code)) {
      const lookup_table& values = *program_.tables.emplace_back(g_.attached(id).table);
      return {{.run = lookup_routine(n.code, values), .values = &values}, {{n.operands[0], true}}, id};
    }
    for (const auto& [fits, routine] : fused_instructions())
      if (matching attempt{g_, uses_, computed_, id}; fits(attempt, id))
        return with_operands(id, routine, attempt.operands(), false);
    return with_operands(id, bare_instruction(n.code), n.used(), true);
  }

  pending with_operands(node_id id, instruction::routine routine, std::span<const node_id> ids, bool all_in_slots) {
    pending step{{routine}, std::vector<operand>(ids.size()), id};
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const bool in_slot = all_in_slots || g_[ids[i]].varies();
      step.ins.varying |= in_slot ? 1U << i : 0U;
      step.operands[i] = in_slot ? operand{ids[i], true} : uniform(ids[i]);
    }
    return step;
  }

  /// The commonest check is that two factors are not both negative, so the larger is not stored first.
  void add_check(const recipe::check& check) {
    const node n = g_[check.value];
    const bool is_larger = n.code == op::max && !computed(check.value);
    effect({is_larger ? check_range<true> : check_range<false>},
           {uniform(g_.constant(check.lo)), uniform(g_.constant(check.hi)),
            vector(is_larger ? n.operands[0] : check.value), vector(is_larger ? n.operands[1] : check.value)});
  }

  [[nodiscard]] bool is_product(node_id id) const { return g_[id].code == op::multiply && g_[id].varies(); }

  void add_sum(std::uint32_t total, node_id id) {
    if (id == zero_node) return;
    if (!g_[id].varies())
      effect({add_up_uniform, total}, {uniform(id)});
    else if (computed(id) || !is_product(id) || g_.split(id).scale != one_node)
      effect({add_up<false>, total}, {vector(id)});
    else
      effect({add_up<true>, total}, {vector(g_[id].operands[0]), vector(g_[id].operands[1])});
  }

  /// The sums of its left operands come with it. They are often the sums from total 1 on, and it returns how many.
  /// They are also its last row, where that has a right operand of 1.
  std::size_t add_outer_product(const recipe& source) {
    if (source.left.empty()) return 0;
    const bool gives_sums = source.left.size() < source.sums.size() &&
                            std::equal(source.left.begin(), source.left.end(), source.sums.begin() + 1);
    const bool gives_last_row = source.right.back() == one_node && program_.packed_totals == program_.totals;
    const std::size_t size = source.left.size() - (gives_last_row ? 1 : 0);
    const auto last_row = static_cast<std::uint32_t>(program_.totals - source.left.size());
    for (std::uint32_t row = 0; row < size; row += tile)
      for (std::uint32_t column = 0; column <= row; column += tile) {
        std::vector<operand> operands;
        operands.reserve(2 * tile);
        for (std::size_t i = 0; i < tile; ++i) operands.push_back(vector(source.left[std::min(row + i, size - 1)]));
        for (std::size_t i = 0; i < tile; ++i)
          operands.push_back(vector(source.right[std::min(column + i, size - 1)]));
        effect({.run = tile_routine(std::min(tile, size - row), row == column),
                .out = static_cast<std::uint32_t>(source.sums.size()),
                .row = row,
                .column = column,
                .row_sums = {gives_sums ? 1 + row : 0, gives_last_row ? last_row + row : 0}},
               std::move(operands));
      }
    if (gives_last_row) add_sum(static_cast<std::uint32_t>(program_.totals - 1), source.left.back());
    return gives_sums ? size : 0;
  }

  void allocate_slots() {
    slot_.resize(g_.size());
    for (const node_id column : columns_) {
      slot_[column] = static_cast<std::uint32_t>(program_.slots++);
      program_.columns.push_back(g_[column].datum);
    }
    std::vector<std::size_t> uses(g_.size());
    for (const pending& step : steps_)
      for (const operand& o : step.operands) uses[o.id] += o.in_slot ? 1 : 0;
    std::vector<std::uint32_t> spare;
    for (const pending& step : steps_) {
      for (const operand& o : step.operands)
        if (o.in_slot && --uses[o.id] == 0 && g_[o.id].code != op::column) spare.push_back(slot_[o.id]);
      if (step.result == no_node) continue;
      if (spare.empty()) spare.push_back(static_cast<std::uint32_t>(program_.slots++));
      slot_[step.result] = spare.back();
      spare.pop_back();
    }
  }

  [[nodiscard]] std::uint32_t register_of(const operand& o) const {
    return o.in_slot ? slot_[o.id] : static_cast<std::uint32_t>(program_.slots) + program_.uniforms.place(o.id);
  }

  graph& g_;
  std::vector<std::uint32_t> uses_;
  program program_;
  std::vector<pending> steps_;
  std::vector<pending> open_; ///< steps that wait for their operands
  std::vector<char> computed_;
  std::vector<node_id> columns_;
  std::vector<node_id> uniforms_;
  std::vector<std::uint32_t> slot_;
};

inline program assemble(recipe source) { return assembler{source}.finish(); }

} // namespace fusefit::detail
