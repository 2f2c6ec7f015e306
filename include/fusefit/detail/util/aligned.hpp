#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace fusefit::detail {

/// Allocates on the boundary of a cache line, which also suits the widest SIMD loads.
template <class T>
struct aligned_allocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  aligned_allocator() = default;
  template <class Other>
  explicit aligned_allocator(const aligned_allocator<Other>& /*unused*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* values, std::size_t /*count*/) { ::operator delete(values, alignment); }
  bool operator==(const aligned_allocator&) const = default;
};

using aligned_doubles = std::vector<double, aligned_allocator<double>>;

} // namespace fusefit::detail
