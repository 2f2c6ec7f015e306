#include "support/allocations.hpp"

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace {
std::atomic<std::size_t> count = 0;
std::atomic<std::size_t> bytes = 0;

[[maybe_unused]] void note(std::size_t size) {
  ++count;
  bytes += size;
}
} // namespace

std::size_t allocations() { return count; }
std::size_t allocated_bytes() { return bytes; }

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif
#if !defined(__GLIBC__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                        \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
bool allocations_are_counted() { return false; }
#else
bool allocations_are_counted() { return true; }

// These take the place of the C library's functions in the whole program, and hand the work back to it.
extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier)
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t items, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier)

void* malloc(std::size_t size) noexcept { return note(size), __libc_malloc(size); }
void* calloc(std::size_t items, std::size_t size) noexcept {
  return note(items * size), __libc_calloc(items, size);
}
void* realloc(void* memory, std::size_t size) noexcept { return note(size), __libc_realloc(memory, size); }
void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return note(size), __libc_memalign(alignment, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = memalign(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}
}
#endif
