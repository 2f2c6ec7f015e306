// OpenMP, or one thread where the program is built without it.
#pragma once

#include <fusefit/detail/util/cpu_quota.hpp>
#include <fusefit/detail/util/interruption.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdlib>
#include <exception>

namespace fusefit::detail {

inline constexpr std::size_t most_threads = 4096;

/// OpenMP's number of threads, cut down to `quota` unless the user has chosen that number.
inline std::size_t default_threads([[maybe_unused]] std::size_t quota) {
#ifdef _OPENMP
  const char* const variable = std::getenv("OMP_NUM_THREADS"); // NOLINT(concurrency-mt-unsafe)
  const bool chosen = (variable != nullptr && *variable != '\0') || omp_get_max_threads() != omp_get_num_procs();
  return std::min(static_cast<std::size_t>(omp_get_max_threads()), chosen ? no_quota : quota);
#else
  return 1;
#endif
}

/// The threads to use when `wanted` are asked for; 0 asks for the default.
inline std::size_t thread_count([[maybe_unused]] std::size_t wanted) {
#ifdef _OPENMP
  if (wanted != 0) return wanted;
#endif
  static const std::size_t quota = cpu_quota();
  return default_threads(quota);
}

/// Calls `work(item, thread)` for every item. `work` must not throw. One thread opens no parallel region.
/// Threads start with long runs of items, which stream well, and share out the last ones singly.
template <std::invocable<std::size_t, std::size_t> Work>
void parallel_for(std::size_t items, [[maybe_unused]] std::size_t threads, Work work) {
#ifdef _OPENMP
  if (threads > 1 && omp_in_parallel() == 0) {
    const auto team = static_cast<int>(threads);
    // OpenMP's guided schedule does the same, but LLVM's runtime may allocate at each of its steps.
    std::atomic<std::size_t> next = 0;
#pragma omp parallel num_threads(team)
    for (std::size_t first = next; first < items; first = next) {
      const std::size_t end = first + 1 + (items - first - 1) / threads;
      if (!next.compare_exchange_weak(first, end)) continue;
      for (std::size_t item = first; item < end; ++item) work(item, static_cast<std::size_t>(omp_get_thread_num()));
    }
    return;
  }
#endif
  for (std::size_t item = 0; item < items; ++item) work(item, 0);
}

/// The same for work that may throw. The first exception ends it, and is passed on.
template <std::invocable<std::size_t, std::size_t> Work>
void parallel_until_thrown(std::size_t items, std::size_t threads, Work work) {
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  parallel_for(items, threads, [&](std::size_t item, std::size_t thread) {
    try {
      if (failed) return;
      allow_interruption();
      work(item, thread);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

} // namespace fusefit::detail
