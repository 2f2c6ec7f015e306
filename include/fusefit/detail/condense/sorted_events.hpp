// The numbers of a table's events, leaf by leaf. Only those leaves are filled in whose events are wanted.
#pragma once

#include <fusefit/detail/condense/moments.hpp>
#include <fusefit/detail/util/aligned.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail::condense {

class sorted_events {
public:
  sorted_events(std::size_t events, std::size_t leaves) : numbers_(events) {
    starts_.reserve(leaves);
    cursors_.reserve(leaves);
  }

  static std::size_t bytes(std::size_t events, std::size_t leaves) {
    return (events + 2 * leaves) * sizeof(event_number);
  }

  /// How many events each leaf has.
  void set_counts(std::span<const event_number> counts) {
    event_number start = 0;
    for (const event_number count : counts) starts_.push_back(std::exchange(start, start + count));
    cursors_.assign(counts.size(), none);
    constexpr std::size_t few_events = 2048; // which cost much less than a second pass
    reach_ = std::max(reach_, few_events * counts.size() / numbers_.size());
  }

  /// A kink that is in one leaf may soon be in another, so each pass takes more neighbours along.
  void want(std::size_t leaf) {
    if (starts_[leaf] == none && cursors_[leaf] == none) return;
    for (std::size_t near = leaf - std::min(leaf, reach_); near < std::min(leaf + reach_ + 1, starts_.size());
         ++near)
      if (starts_[near] != none) cursors_[near] = std::exchange(starts_[near], none);
    is_due_ = true;
  }

  /// Fills in the leaves that have been wanted since the last time, each in the table's order.
  void gather(const event_list& events, const grid& on) {
    if (!std::exchange(is_due_, false)) return;
    for (std::size_t first = 0; first < events.size; first += located_block::most)
      place({events, first, events.size, on}, first);
    std::ranges::fill(cursors_, none);
    reach_ = std::min(8 * reach_, starts_.size());
  }

  [[nodiscard]] std::span<event_number> run(event_number first, event_number count) const {
    return {numbers_.data() + first, count};
  }

private:
  static constexpr event_number none = std::numeric_limits<event_number>::max();

  /// Few events are wanted, and no branch could guess which.
  void place(const located_block& block, std::size_t first) {
    event_number* const cursors = cursors_.data();
    std::array<std::uint16_t, located_block::most> wanted; // NOLINT(*-member-init): written before it is read
    std::size_t count = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < block.size; ++i) {
      wanted[count] = static_cast<std::uint16_t>(i);
      count += cursors[block.leaves[i]] != none ? 1 : 0;
    }
    const std::size_t last = numbers_.size() - 1;
    for (const std::size_t i : std::span{wanted}.first(count)) {
      const std::size_t at = std::min<std::size_t>(cursors[block.leaves[i]]++, last);
      __builtin_prefetch(numbers_.data() + std::min(at + 16, last), 1);
      numbers_.data()[at] = static_cast<event_number>(first + i);
    }
  }

  raw_array<event_number> numbers_;
  std::vector<event_number> starts_;  ///< of each leaf, until it is wanted
  std::vector<event_number> cursors_; ///< of those that are wanted, and not yet filled in
  std::size_t reach_ = 2;
  bool is_due_ = false;
};

} // namespace fusefit::detail::condense
