// What depends on a row alone is computed once and kept as a column, where that is cheaper than computing it again.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace fusefit::detail {

/// A part of a formula, with the work for each row that it takes, in additions and as far as it matters.
struct costly_part {
  static constexpr std::size_t of_division = 4;
  static constexpr std::size_t of_exponential = 12; ///< about that of reading a column from main memory
  static constexpr std::size_t of_function = 24;
  static constexpr std::size_t most = 4 * of_function;

  node_id id = zero_node;
  std::size_t cost = 0;
  auto operator<=>(const costly_part&) const = default;
};

inline std::size_t cost_of(op code) {
  switch (code) {
  case op::add:
  case op::subtract:
  case op::multiply: return 1;
  case op::divide:
  case op::sqrt:
  case op::select:
  case op::equal:
  case op::entry:
  case op::frozen:
  case op::sealed:
  case op::unit: return costly_part::of_division;
  case op::exp:
  case op::bin: return costly_part::of_exponential;
  default: return facts_of(code).switches ? 1 : costly_part::of_function;
  }
}

/// The fast evaluation of some formulas, when it reads the nodes that are `kept` from columns.
inline double cost_of_row(const graph& g, std::span<const node_id> roots, const std::vector<node_id>& kept) {
  std::vector<bool> is_needed(g.size());
  for (const node_id root : roots) is_needed[root] = true;
  std::size_t sum = costly_part::of_division; // for the sum of the logarithms
  for (auto id = static_cast<node_id>(g.size()); id-- > 0;) {
    const node& n = g[id];
    if (!is_needed[id] || !n.varies() || n.code == op::shift) continue;
    const bool is_read = n.used().empty() || contains(kept, id);
    sum += is_read ? 1 : cost_of(n.code);
    if (!is_read)
      for (const node_id operand : n.used()) is_needed[operand] = true;
  }
  return static_cast<double>(sum);
}

/// The largest parts of some formulas that stay the same from call to call, in rising order. `stays` says so of the
/// nodes that are the same for all rows, and of shifts.
template <std::predicate<node_id> Stays>
std::vector<costly_part> steady_parts(const graph& g, std::span<const node_id> roots, std::size_t least_cost,
                                      Stays stays) {
  constexpr std::size_t moves = ~std::size_t{0};
  const auto is_given = [](const node& n) { return !n.varies() || n.code == op::shift; };
  std::vector<std::size_t> cost(g.size());
  std::vector<costly_part> found;
  const auto keep = [&](node_id id) {
    const node_id shape = g.split(id).shape;
    if (cost[shape] >= least_cost && cost[shape] != moves) found.push_back({shape, cost[shape]});
  };
  for (const node_id id : g.needed(roots, is_given)) {
    const node& n = g[id];
    if (is_given(n)) cost[id] = stays(id) ? 0 : moves;
    if (is_given(n) || n.used().empty()) continue;
    cost[id] = cost_of(n.code);
    for (const node_id operand : n.used())
      cost[id] = cost[id] == moves || cost[operand] == moves
                     ? moves
                     : std::min(costly_part::most, cost[id] + cost[operand]);
    for (const node_id operand : n.used())
      if (cost[id] == moves) keep(operand);
  }
  for (const node_id root : roots) keep(root);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

/// Those that have no coefficient at all, or none if they would take more than 4 GiB.
inline std::vector<node_id> worth_keeping(const graph& g, std::span<const node_id> roots, std::size_t rows) {
  constexpr std::size_t most_bytes = std::size_t{4} << 30U;
  std::vector<node_id> kept;
  for (const costly_part& part :
       steady_parts(g, roots, costly_part::of_division, [&](node_id id) { return g[id].code == op::constant; }))
    kept.push_back(part.id);
  return kept.size() * rows * sizeof(double) <= most_bytes ? kept : std::vector<node_id>{};
}

/// The memory of some columns.
class column_store {
public:
  /// Their values are not set.
  void resize(std::size_t columns, std::size_t rows) {
    stride_ = (rows / 512 + 1) * 512 + 72; // so that the columns of a block do not share cache sets
    if (columns * stride_ <= values_.size()) return;
    values_ = {}; // so that the old and the new are never held at once
    values_ = raw_array<double>{columns * stride_};
  }

  [[nodiscard]] double* operator[](std::size_t column) const { return values_.data() + column * stride_; }

private:
  raw_array<double> values_;
  std::size_t stride_ = 0;
};

/// Runs a program that only stores, over all the rows of a table.
class column_filler {
public:
  /// On the threads of a `cpu` backend, and else on one. It allocates nothing later. The program must outlive it.
  column_filler(const program& steps, std::size_t columns, column_store& store, std::size_t rows,
                const backend& runs_on)
      : steps_(&steps), rows_(rows),
        runners_(rows > segment ? thread_count(runs_on.cpu_threads().value_or(1)) : 1) {
    store.resize(columns, rows);
    for (std::size_t c = 0; c < columns; ++c) outputs_.push_back(store[c]);
    for (machine& runner : runners_) runner.reserve(steps);
  }

  void operator()(column_pointers given, std::span<const double> coefficients = {}) {
    for (machine& runner : runners_) runner.load(*steps_, coefficients);
    parallel_for((rows_ + segment - 1) / segment, runners_.size(), [&](std::size_t i, std::size_t thread) {
      lane_totals none;
      runners_[thread].run(given, i * segment, std::min((i + 1) * segment, rows_), none, outputs_);
    });
  }

private:
  static constexpr std::size_t segment = 32768;

  const program* steps_;
  std::size_t rows_;
  std::vector<machine> runners_;
  std::vector<double*> outputs_;
};

class kept_columns {
public:
  /// The nodes are formulas of the columns or dummies that have these numbers.
  kept_columns(const graph& g, std::span<const node_id> nodes, std::vector<std::size_t> given)
      : count_(nodes.size()) {
    const loop_body body{g, nodes, std::move(given)};
    program_ = assemble(storing(body, evaluation::careful));
  }

  void fill(column_store& store, column_pointers given, std::size_t rows, const backend& runs_on) const {
    column_filler{program_, count_, store, rows, runs_on}(given);
  }

private:
  std::size_t count_;
  program program_;
};

} // namespace fusefit::detail
