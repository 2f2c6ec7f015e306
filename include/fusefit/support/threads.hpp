// OpenMP, or one thread where the program is built without it.
#pragma once

#ifdef _OPENMP
#include <omp.h>
#endif

#include <concepts>
#include <cstddef>

namespace fusefit::detail {

inline constexpr std::size_t most_threads = 4096;

/// The threads to use when `wanted` are asked for; 0 leaves it to OpenMP.
inline std::size_t thread_count([[maybe_unused]] std::size_t wanted) {
#ifdef _OPENMP
  return wanted != 0 ? wanted : static_cast<std::size_t>(omp_get_max_threads());
#else
  return 1;
#endif
}

/// Calls `work(item, thread)` for every item. `work` must not throw. One thread opens no parallel region.
/// Threads start with long runs of items, which stream well, and share out the last ones singly.
template <std::invocable<std::size_t, std::size_t> Work>
void parallel_for(std::size_t items, [[maybe_unused]] std::size_t threads, Work work) {
#ifdef _OPENMP
  if (threads > 1 && omp_in_parallel() == 0) {
    const auto team = static_cast<int>(threads);
#pragma omp parallel for schedule(guided) num_threads(team)
    for (std::size_t item = 0; item < items; ++item) work(item, static_cast<std::size_t>(omp_get_thread_num()));
    return;
  }
#endif
  for (std::size_t item = 0; item < items; ++item) work(item, 0);
}

} // namespace fusefit::detail
