#pragma once

#include <fusefit/detail/util/hash_index.hpp>

#include <cstddef>
#include <cstdint>

namespace fusefit::detail {

/// Numbers some keys, which are integers or addresses, in the order in which they come.
class numbering {
public:
  /// Its number, or size() for a key that has not come.
  [[nodiscard]] std::size_t find(std::size_t key) const {
    return index_.find(key, [](std::size_t) { return true; }); // a key is its own hash
  }
  [[nodiscard]] std::size_t find(const void* address) const { return find(key_of(address)); }

  /// Its number, which it is given now if it is new.
  [[gnu::noinline]] std::size_t enrol(std::size_t key) {
    const std::size_t number = find(key);
    if (number == size()) index_.push_back(key);
    return number;
  }
  std::size_t enrol(const void* address) { return enrol(key_of(address)); }

  [[nodiscard]] std::size_t size() const { return index_.size(); }

private:
  static std::size_t key_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

  hash_index index_;
};

} // namespace fusefit::detail
