#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusefit::detail {

/// Finds the items of a list, which its owner keeps, by their hashes. It is two flat arrays, so a copy is cheap.
class hash_index {
public:
  /// The place of the item that has this hash and `matches`, or the list's size where there is none.
  template <std::predicate<std::size_t> Matches>
  [[nodiscard]] std::size_t find(std::size_t hash, Matches matches) const {
    if (slots_.empty()) return 0;
    for (std::size_t slot = first_slot(hash); slots_[slot] != vacant; slot = next_slot(slot))
      if (hashes_[slots_[slot]] == hash && matches(std::size_t{slots_[slot]})) return slots_[slot];
    return hashes_.size();
  }

  /// Takes note of an item that has been added at the end of the list.
  void push_back(std::size_t hash) {
    hashes_.push_back(hash);
    if (2 * hashes_.size() > slots_.size()) {
      slots_.assign(slots_.empty() ? 16 : 4 * slots_.size(), vacant);
      for (std::size_t place = 0; place + 1 < hashes_.size(); ++place) give_slot(place);
    }
    give_slot(hashes_.size() - 1);
  }

private:
  static constexpr std::uint32_t vacant = ~std::uint32_t{0};

  [[nodiscard]] std::size_t first_slot(std::size_t hash) const {
    return ((hash * 0x9E3779B97F4A7C15U) >> 32U) & (slots_.size() - 1);
  }
  [[nodiscard]] std::size_t next_slot(std::size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  void give_slot(std::size_t place) {
    std::size_t slot = first_slot(hashes_[place]);
    while (slots_[slot] != vacant) slot = next_slot(slot);
    slots_[slot] = static_cast<std::uint32_t>(place);
  }

  std::vector<std::size_t> hashes_;  ///< of each item
  std::vector<std::uint32_t> slots_; ///< places in the list; a power of two of them, at most half in use
};

} // namespace fusefit::detail
