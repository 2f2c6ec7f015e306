#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusefit::detail {

/// Finds the items of a list, which its owner keeps, by their hashes. It is flat arrays, so a copy is cheap. Hashes
/// that are close have buckets that are close, which spares the cache where they come from addresses.
class hash_index {
public:
  /// The place of the item that has this hash and `matches`, or the list's size where there is none.
  template <std::predicate<std::size_t> Matches>
  [[nodiscard]] std::size_t find(std::size_t hash, Matches matches) const {
    if (newest_.empty()) return 0;
    for (std::size_t place = newest_[bucket_of(hash)]; place != none; place = older_[place])
      if (hashes_[place] == hash && matches(place)) return place;
    return hashes_.size();
  }

  [[nodiscard]] std::size_t size() const { return hashes_.size(); }

  /// Takes note of an item that has been added at the end of the list.
  [[gnu::noinline]] void push_back(std::size_t hash) {
    hashes_.push_back(hash);
    if (2 * hashes_.size() > newest_.size()) {
      newest_.assign(4 * newest_.size() + 61, none);
      older_.clear();
      hashes_.reserve(newest_.size() / 2 + 1);
      older_.reserve(hashes_.capacity());
    }
    while (older_.size() < hashes_.size()) {
      std::uint32_t& newest = newest_[bucket_of(hashes_[older_.size()])];
      older_.push_back(newest);
      newest = static_cast<std::uint32_t>(older_.size() - 1);
    }
  }

private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  /// The number of buckets is odd, so hashes that are all multiples of a power of two use them all.
  [[nodiscard]] std::size_t bucket_of(std::size_t hash) const {
    return static_cast<std::uint32_t>(hash + (hash >> 32U)) % static_cast<std::uint32_t>(newest_.size());
  }

  std::vector<std::size_t> hashes_;   ///< of each item
  std::vector<std::uint32_t> older_;  ///< for each item, the one before it in its bucket
  std::vector<std::uint32_t> newest_; ///< for each bucket, its last item
};

} // namespace fusefit::detail
