// Runs a launch on the host. Each thread of a block is a fibre, which runs until the next barrier. Blocks, and the
// threads between two barriers, run in an order that keeps changing, so that a missing barrier changes the result.
#pragma once

#include "kernel_interface.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace stand_in {

/// As a double it is NaN. Memory that nothing has written is full of it.
inline constexpr unsigned char poison = 0xFF;

struct launch {
  const kernel_entry* kernel = nullptr;
  thread_state* state = nullptr;
  unsigned char* shared = nullptr;
  unsigned blocks = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
  std::vector<unsigned long> arguments{};
};

/// One launch at a time.
class grid {
public:
  /// Returns what went wrong, if anything.
  std::string run(launch& work) {
    std::vector<void*> arguments;
    for (unsigned long& value : work.arguments) arguments.push_back(&value);
    *work.state = {
        .thread = {}, .block = {}, .threads = {work.threads}, .blocks = {work.blocks}, .wait_for_block = barrier};
    const std::span beyond{work.shared + work.shared_bytes, std::min(4096U, most_shared_bytes - work.shared_bytes)};
    for (const unsigned block : shuffled(work.blocks)) {
      std::memset(work.shared, poison, work.shared_bytes + beyond.size());
      work.state->block.x = block;
      if (!run_block(work, arguments.data())) return "some threads of a block ended while others were at a barrier";
      if (std::ranges::count(beyond, poison) != std::ssize(beyond)) return "a block wrote past its shared memory";
    }
    return {};
  }

private:
  using fiber = boost::context::fiber;

  static void barrier() {
    fiber* const own = scheduler;
    *own = std::move(*own).resume();
    scheduler = own;
  }

  bool run_block(const launch& work, void* const* arguments) {
    std::vector<fiber> threads;
    for (unsigned thread = 0; thread < work.threads; ++thread)
      threads.emplace_back(std::allocator_arg, stacks_, [&](fiber&& back) {
        scheduler = &back;
        work.kernel->call(arguments);
        return std::move(back);
      });
    for (std::vector<unsigned> order = shuffled(work.threads);; std::ranges::reverse(order)) {
      unsigned waiting = 0;
      for (const unsigned thread : order) {
        work.state->thread.x = thread;
        threads[thread] = std::move(threads[thread]).resume();
        waiting += threads[thread] ? 1 : 0;
      }
      if (waiting != work.threads) return waiting == 0;
    }
  }

  std::vector<unsigned> shuffled(unsigned count) {
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::shuffle(order, random_);
    return order;
  }

  static inline fiber* scheduler = nullptr; ///< as the running thread sees it

  boost::context::pooled_fixedsize_stack stacks_{(std::size_t{1} << 18U) + 320}; // odd, to spread over the cache
  std::minstd_rand random_{1};
};

} // namespace stand_in
