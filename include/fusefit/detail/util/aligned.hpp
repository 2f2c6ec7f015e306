#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstddef>
#include <memory>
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

/// For large memory that has not been written yet. Its first use then takes far fewer page faults.
inline void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = std::size_t{2} << 20U;
  if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

} // namespace fusefit::detail
