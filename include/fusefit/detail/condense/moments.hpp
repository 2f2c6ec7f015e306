// The pass that takes each leaf's moments: Σ w, Σ w t, ..., Σ w t¹⁵ over its events.
#pragma once

#include <fusefit/detail/condense/events.hpp>
#include <fusefit/detail/condense/grid.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail::condense {

/// Where a run of events lies on a grid. The leaves of all strata are numbered in one sequence.
struct located_block {
  static constexpr std::size_t most = 128;

  std::size_t size;
  alignas(64) std::array<std::uint64_t, most> leaves;
  alignas(64) std::array<double, most> t;

  // NOLINTNEXTLINE(*-member-init): the arrays are written before they are read
  located_block(const event_list& events, std::size_t first, std::size_t end, const grid& on)
      : size(std::min(most, end - first)) {
    const double* x = events.values + first;
    if (events.numbers != nullptr || size < most) {
      for (std::size_t i = 0; i < most; ++i) t[i] = events.value(first + std::min(i, size - 1));
      x = t.data();
    }
    const grid copy = on; // which no store can change
    const double* const ahead =
        events.values + (events.numbers == nullptr && first + 3 * most <= end ? first + 2 * most : first);
    for (std::size_t i = 0; i < most; i += lanes) {
      __builtin_prefetch(ahead + i);
      const grid::places found = copy.locate(load(x + i));
      found.leaf.store_aligned(&leaves[i]);
      store(&t[i], found.t);
    }
    if (events.layers != nullptr) events.layers->add_to({leaves.data(), size}, first, on.leaves());
  }
};

/// 1, t, t², ... in its lanes. It raises t, which is the same in all lanes, to the next power after those.
template <std::size_t Bit = 1>
[[gnu::always_inline]] inline pack first_powers(pack& t) {
  const pack own = [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
    return pack::register_type{((Lane & Bit) != 0 ? t.data[Lane] : 1.0)...};
  }(std::make_index_sequence<lanes>{});
  t *= t;
  if constexpr (2 * Bit < lanes) return own * first_powers<2 * Bit>(t);
  return own;
}

/// The moments of each leaf of a grid, and how many events it has.
struct leaf_moments {
  std::vector<node_values> sums;
  std::vector<event_number> counts;

  static constexpr std::size_t bytes_per_leaf = sizeof(node_values) + sizeof(event_number);

  void reserve(std::size_t leaves) {
    sums.reserve(leaves);
    counts.reserve(leaves);
  }

  void clear(std::size_t leaves) {
    sums.assign(leaves, {});
    counts.assign(leaves, 0);
  }

  void add(const leaf_moments& more) {
    for (std::size_t leaf = 0; leaf < sums.size(); ++leaf) {
      sums[leaf].add(more.sums[leaf]);
      counts[leaf] += more.counts[leaf];
    }
  }
};

/// Threads share the events in segments whose length does not depend on their number, and which are joined in
/// order.
class moment_pass {
public:
  /// For grids of up to so many leaves. It allocates nothing later.
  moment_pass(std::size_t events, std::size_t leaves, std::size_t threads)
      : workers_(std::min(threads, most_workers(events, leaves))) {
    if (events > shortest_segment) totals_.reserve(leaves);
    for (worker& w : workers_) w.reserve(leaves);
  }

  /// The most memory that it takes, on any number of threads.
  static std::size_t bytes(std::size_t events, std::size_t leaves) {
    return leaves *
           (bytes_per_leaf(events) + 2 * (most_workers(events, leaves) - 1) * leaf_moments::bytes_per_leaf);
  }

  /// What further threads may add to that of one.
  static std::size_t most_for_threads(std::size_t events) {
    return events < 2 * shortest_segment ? 0 : events * leaf_moments::bytes_per_leaf / events_per_leaf;
  }

  /// On one thread.
  static std::size_t bytes_per_leaf(std::size_t events) {
    return (events > shortest_segment ? 3 : 2) * leaf_moments::bytes_per_leaf;
  }

  /// With the weights to the power of 1 or 2. Valid until the next call.
  const leaf_moments& operator()(const event_list& events, const grid& on, std::size_t power) {
    const std::size_t leaves = events.strata_count() * on.leaves();
    const std::size_t segment = std::max(shortest_segment, events_per_leaf * leaves);
    if (events.size <= segment) return workers_.front().run(events, 0, events.size, on, power);
    totals_.clear(leaves);
    for (std::size_t first = 0; first < events.size; first += workers_.size() * segment) {
      const std::size_t busy = std::min(workers_.size(), (events.size - first + segment - 1) / segment);
      parallel_for(busy, busy > 1 ? workers_.size() : 1, [&](std::size_t i, std::size_t) {
        workers_[i].run(events, first + i * segment, std::min(first + (i + 1) * segment, events.size), on, power);
      });
      for (std::size_t i = 0; i < busy; ++i) totals_.add(workers_[i].found);
    }
    return totals_;
  }

private:
  // Long enough that joining a segment costs little.
  static constexpr std::size_t shortest_segment = std::size_t{1} << 18U;
  static constexpr std::size_t events_per_leaf = 256;

  static std::size_t most_workers(std::size_t events, std::size_t leaves) {
    return std::clamp<std::size_t>(events / std::max(shortest_segment, 2 * events_per_leaf * leaves), 1, 64);
  }

  class worker {
  public:
    leaf_moments found;

    void reserve(std::size_t leaves) {
      found.reserve(leaves);
      latest_.reserve(leaves);
    }

    const leaf_moments& run(const event_list& events, std::size_t first, std::size_t end, const grid& on,
                            std::size_t power) {
      found.clear(events.strata_count() * on.leaves());
      latest_.assign(found.sums.size(), {});
      for (; first < end; first += located_block::most) {
        const located_block block{events, first, end, on};
        if (events.weights == nullptr)
          add(block, [](std::size_t) { return 1.0; });
        else
          add(block, [=](std::size_t i) { return events.weight(first + i, power); });
      }
      for (std::size_t leaf = 0; leaf < latest_.size(); ++leaf) found.sums[leaf].add(latest_[leaf]);
      return found;
    }

  private:
    /// Rounding errors pile up in a long sum of equal numbers, so a leaf's moments are put aside after so many.
    static constexpr event_number longest_sum = 512;

    /// An event's first powers are one pack, and its later ones are multiples of that.
    template <std::invocable<std::size_t> Weight>
    void add(const located_block& block, Weight weight) {
      node_values* const latest = latest_.data();
      event_number* const counts = found.counts.data();
#pragma GCC unroll 2
      for (std::size_t i = 0; i < block.size; ++i) {
        pack step = pack(block.t[i]);
        pack powers = pack(weight(i)) * first_powers(step);
        const std::size_t leaf = block.leaves[i];
        double* const row = latest[leaf].data();
#pragma GCC unroll 8
        for (std::size_t k = 0; k < nodes_per_panel; k += lanes, powers *= step)
          store(row + k, load(row + k) + powers);
        if (++counts[leaf] % longest_sum == 0) [[unlikely]]
          put_aside(leaf);
      }
    }

    [[gnu::noinline]] void put_aside(std::size_t leaf) {
      found.sums[leaf].add(latest_[leaf]);
      latest_[leaf] = {};
    }

    std::vector<node_values> latest_;
  };

  std::vector<worker> workers_;
  leaf_moments totals_;
};

} // namespace fusefit::detail::condense
