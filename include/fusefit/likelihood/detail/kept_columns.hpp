// What depends on a row alone is computed once and kept as a column, where that is cheaper than computing it again.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace fusefit::detail {

/// For one table. Beyond it nothing is kept.
inline constexpr std::size_t most_kept_bytes = std::size_t{4} << 30U;

/// The largest parts of some formulas that have no coefficient, and take more than a few additions; in rising
/// order.
inline std::vector<node_id> worth_keeping(const graph& g, std::span<const node_id> roots, std::size_t rows) {
  constexpr std::size_t worth_a_load = 4;
  constexpr std::size_t moves = ~std::size_t{0};
  std::vector<std::size_t> cost(g.size()); // in additions, as far as it matters
  std::vector<node_id> kept;
  const auto keep = [&](node_id id) {
    const node_id shape = g.split(id).shape;
    if (cost[shape] == worth_a_load) kept.push_back(shape);
  };
  for (const node_id id : g.needed(roots, [](const node& n) { return !n.varies(); })) {
    const node& n = g[id];
    const bool is_quick =
        n.code == op::add || n.code == op::subtract || n.code == op::multiply || facts_of(n.code).switches;
    if (!n.varies() || n.code == op::shift) cost[id] = n.code == op::constant ? 0 : moves;
    if (!n.varies() || n.code == op::shift || n.used().empty()) continue;
    cost[id] = is_quick && n.code != op::bin ? 1 : worth_a_load;
    for (const node_id operand : n.used())
      cost[id] =
          cost[id] == moves || cost[operand] == moves ? moves : std::min(worth_a_load, cost[id] + cost[operand]);
    for (const node_id operand : n.used())
      if (cost[id] == moves) keep(operand);
  }
  for (const node_id root : roots) keep(root);
  std::sort(kept.begin(), kept.end());
  kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
  return kept.size() * rows * sizeof(double) <= most_kept_bytes ? kept : std::vector<node_id>{};
}

/// The memory of some columns.
class column_store {
public:
  /// Their values are not set.
  void resize(std::size_t columns, std::size_t rows) {
    stride_ = (rows / 512 + 1) * 512 + 72; // so that the columns of a block do not share cache sets
    if (columns * stride_ <= size_) return;
    values_.reset();
    size_ = 0;
    values_.reset(aligned_allocator<double>{}.allocate(columns * stride_));
    size_ = columns * stride_;
  }

  [[nodiscard]] double* operator[](std::size_t column) const { return values_.get() + column * stride_; }

private:
  struct release {
    void operator()(double* values) const { aligned_allocator<double>{}.deallocate(values, 0); }
  };

  std::unique_ptr<double, release> values_;
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
};

class kept_columns {
public:
  /// The nodes are formulas of the columns or dummies that have these numbers.
  kept_columns(const graph& g, std::span<const node_id> nodes, std::vector<std::size_t> given)
      : count_(nodes.size()) {
    const loop_body body{g, nodes, std::move(given)};
    program_ = assemble(storing(body, evaluation::careful));
  }

  /// On the threads of a `cpu` backend, and else on one.
  void fill(column_store& store, column_pointers given, std::size_t rows, const backend& runs_on) const {
    constexpr std::size_t segment = 32768;
    store.resize(count_, rows);
    std::vector<double*> outputs;
    for (std::size_t c = 0; c < count_; ++c) outputs.push_back(store[c]);
    std::vector<machine> runners(rows > segment ? thread_count(runs_on.cpu_threads().value_or(1)) : 1);
    for (machine& runner : runners) runner.load(program_, {});
    parallel_for((rows + segment - 1) / segment, runners.size(), [&](std::size_t i, std::size_t thread) {
      lane_totals none;
      runners[thread].run(given, i * segment, std::min((i + 1) * segment, rows), none, outputs);
    });
  }

private:
  std::size_t count_;
  program program_;
};

} // namespace fusefit::detail
