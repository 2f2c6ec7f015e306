#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Finds a name in a list in constant time. It is a hash table in plain vectors, which compile sooner than a map.
class name_index {
public:
  struct match {
    std::size_t place = 0; ///< the first that has the name, or the list's size if none has
    std::size_t count = 0;
  };

  explicit name_index(std::vector<std::string> names)
      : names_(std::move(names)), places_(2 * names_.size() + 1, names_.size()), counts_(places_.size()) {
    for (std::size_t place = 0; place < names_.size(); ++place) {
      const std::size_t slot = slot_of(names_[place]);
      if (counts_[slot]++ == 0) places_[slot] = place;
    }
  }

  [[nodiscard]] match find(std::string_view name) const {
    const std::size_t slot = slot_of(name);
    return {places_[slot], counts_[slot]};
  }

private:
  /// The slot that has this name, or the free one that would take it.
  [[nodiscard]] std::size_t slot_of(std::string_view name) const {
    std::size_t slot = std::hash<std::string_view>{}(name) % places_.size();
    while (counts_[slot] != 0 && names_[places_[slot]] != name) slot = (slot + 1) % places_.size();
    return slot;
  }

  std::vector<std::string> names_;
  std::vector<std::size_t> places_; ///< for each slot; more than half of them stay free
  std::vector<std::size_t> counts_;
};

} // namespace fusefit::detail
