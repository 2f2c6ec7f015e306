// The pass that takes each leaf's moments: Σ w, Σ w t, ..., Σ w t¹⁵ over its events.
#pragma once

#include <fusefit/detail/condense/grid.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail::condense {

using event_number = std::uint32_t;

/// Some events of a table that has one observable.
struct event_list {
  const double* values = nullptr;
  const double* weights = nullptr; ///< if there are any
  std::size_t size = 0;
  const event_number* numbers = nullptr; ///< of those that are meant; null for the first so many

  [[nodiscard]] std::size_t number(std::size_t i) const { return numbers != nullptr ? numbers[i] : i; }
  [[nodiscard]] double value(std::size_t i) const { return values[number(i)]; }
  /// The event's weight to the power of 1 or 2.
  [[nodiscard]] double weight(std::size_t i, std::size_t power) const {
    const double w = weights != nullptr ? weights[number(i)] : 1;
    return power == 1 ? w : w * w;
  }
};

/// Where a run of events lies on a grid. Its arrays are padded to whole packs.
struct located_block {
  static constexpr std::size_t most = 128;

  std::size_t size;
  alignas(64) std::array<std::uint64_t, most> leaves;
  alignas(64) std::array<double, most> t;

  // NOLINTNEXTLINE(*-member-init): the arrays are written before they are read
  located_block(const event_list& events, std::size_t first, std::size_t end, const grid& on) : size(std::min(most, end - first)) {
    const double* x = events.values + first;
    if (events.numbers != nullptr || size < most) {
      for (std::size_t i = 0; i < most; ++i) t[i] = events.value(first + std::min(i, size - 1));
      x = t.data();
    }
    const grid copy = on; // which no store can change
    for (std::size_t i = 0; i < most; i += lanes) {
      const grid::places found = copy.locate(load(x + i));
      found.leaf.store_aligned(&leaves[i]);
      store(&t[i], found.t);
    }
    // An array that was changed under a view must not make us write anywhere.
    for (std::uint64_t& leaf : leaves) leaf = leaf < copy.leaves() ? leaf : 0;
  }
};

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

/// Threads share the events in segments of a fixed length, which are joined in order.
class moment_pass {
public:
  /// For grids of up to so many leaves. It allocates nothing later.
  moment_pass(std::size_t events, std::size_t leaves, std::size_t threads) : workers_(std::min(threads, most_workers(events))) {
    totals_.reserve(leaves);
    for (worker& w : workers_) w.reserve(leaves);
  }

  /// The most memory that it takes, on any number of threads.
  static std::size_t bytes(std::size_t events, std::size_t leaves) {
    return (1 + 2 * most_workers(events)) * leaves * leaf_moments::bytes_per_leaf;
  }

  /// With the weights to the power of 1 or 2. Valid until the next call.
  const leaf_moments& operator()(const event_list& events, const grid& on, std::size_t power) {
    totals_.clear(on.leaves());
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
  static constexpr std::size_t segment = std::size_t{1} << 19U;

  static std::size_t most_workers(std::size_t events) { return std::clamp<std::size_t>(events / segment, 1, 16); }

  class worker {
  public:
    leaf_moments found;

    void reserve(std::size_t leaves) {
      found.reserve(leaves);
      latest_.reserve(leaves);
    }

    void run(const event_list& events, std::size_t first, std::size_t end, const grid& on, std::size_t power) {
      found.clear(on.leaves());
      latest_.assign(on.leaves(), {});
      alignas(64) std::array<double, located_block::most> weights; // NOLINT(*-member-init): filled at once
      weights.fill(1);
      for (; first < end; first += located_block::most) {
        const located_block block{events, first, end, on};
        if (events.weights != nullptr)
          for (std::size_t i = 0; i < block.size; ++i) weights[i] = events.weight(first + i, power);
        add(block, weights.data());
      }
      for (std::size_t leaf = 0; leaf < on.leaves(); ++leaf) found.sums[leaf].add(latest_[leaf]);
    }

  private:
    /// Rounding errors pile up in a long sum of equal numbers, so a leaf's moments are put aside after so many.
    static constexpr event_number longest_sum = 512;

    /// Each event's first powers are one pack, and its later ones are multiples of that.
    [[gnu::noinline]] void add(const located_block& block, const double* weights) {
      alignas(64) std::array<double, located_block::most * lanes> firsts; // NOLINT(*-member-init): filled next
      alignas(64) std::array<double, located_block::most> steps;         // NOLINT(*-member-init): likewise
      for (std::size_t i = 0; i < located_block::most; i += lanes) {
        const pack t = load(&block.t[i]);
        std::array<pack, lanes> powers{load(weights + i)};
        for (std::size_t k = 1; k < lanes; ++k) powers[k] = powers[k - 1] * t;
        transpose(powers);
        for (std::size_t k = 0; k < lanes; ++k) store(&firsts[(i + k) * lanes], powers[k]);
        pack step = t;
        for (std::size_t k = 1; k < lanes; k *= 2) step *= step;
        store(&steps[i], step);
      }
      node_values* const latest = latest_.data();
      event_number* const counts = found.counts.data();
      for (std::size_t i = 0, size = block.size; i < size; ++i) {
        const std::size_t leaf = block.leaves[i];
        const pack step = pack(steps[i]);
        pack powers = load(&firsts[i * lanes]);
        double* const row = latest[leaf].data();
#pragma GCC unroll 8
        for (std::size_t k = 0; k < nodes_per_panel; k += lanes, powers *= step) store(row + k, load(row + k) + powers);
        if (++counts[leaf] % longest_sum == 0) [[unlikely]]
          found.sums[leaf].add(std::exchange(latest[leaf], {}));
      }
    }

    std::vector<node_values> latest_;
  };

  std::vector<worker> workers_;
  leaf_moments totals_;
};

} // namespace fusefit::detail::condense
