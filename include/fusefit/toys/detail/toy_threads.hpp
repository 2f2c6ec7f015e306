#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <concepts>
#include <cstddef>
#include <optional>

namespace fusefit::detail {

/// A toy for each thread while they are small; large ones, and those on devices, run one after another.
struct toy_threads {
  backend runs_on; ///< of each toy
  std::size_t count = 1;

  /// 0 threads leaves it to the backend.
  toy_threads(const backend& given, std::size_t wanted, double events) : runs_on(given) {
    constexpr double largest_small_toy = 2e6;
    if (wanted > most_threads) throw usage_error(concat("toys can have at most ", most_threads, " threads"));
    const std::optional<std::size_t> named = given.cpu_threads();
    if (!named) return;
    const std::size_t threads = thread_count(wanted != 0 ? wanted : *named);
    count = events <= largest_small_toy ? threads : 1;
    runs_on = backend{concat(given.takes_shortcuts() ? "cpu:" : "direct:", threads / count)};
  }

  /// Calls `work(item, thread)` for each item, until one throws.
  template <std::invocable<std::size_t, std::size_t> Work>
  void for_each(std::size_t items, Work work) const {
    parallel_until_thrown(items, count, work);
  }
};

} // namespace fusefit::detail
