#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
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

/// An array whose numbers are not set, so that it takes no time or physical memory until they are. A large one
/// asks for huge pages, which makes its first use several times quicker.
template <class T>
  requires std::is_arithmetic_v<T>
class raw_array {
public:
  raw_array() = default;

  explicit raw_array(std::size_t size) : values_(aligned_allocator<T>{}.allocate(size)), size_(size) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t page = std::size_t{2} << 20U;
    void* start = data();
    if (std::size_t bytes = size * sizeof(T); std::align(page, page, start, bytes) != nullptr)
      madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] T* data() const { return values_.get(); }
  [[nodiscard]] std::size_t size() const { return values_ ? size_ : 0; }

private:
  struct release {
    void operator()(T* values) const { aligned_allocator<T>{}.deallocate(values, 0); }
  };

  std::unique_ptr<T, release> values_;
  std::size_t size_ = 0;
};

} // namespace fusefit::detail
