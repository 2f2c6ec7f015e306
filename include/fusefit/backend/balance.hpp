// How a backend of several parts is to share out the events, and how it has.
#pragma once

#include <cstddef>
#include <vector>

namespace fusefit {

/// Tunes the balancer, which times a split of the events, improves it, and repeats. Each round is a cycle.
struct balance_options {
  double threshold = 0.05;          ///< the slowest and fastest part may differ by this share of the slowest's time
  std::size_t calls = 7;            ///< timed in each cycle; the median counts
  std::size_t cycles = 5;           ///< after this many, each further cycle doubles the threshold
  std::size_t granularity = 512;    ///< shares are multiples of this many events
  std::vector<std::size_t> split{}; ///< events for each part, to use without balancing
};

/// One timed split.
struct balance_cycle {
  std::vector<std::size_t> events; ///< of each part
  std::vector<double> seconds;     ///< each part's time for them
  double call_seconds = 0;         ///< the time of the whole call
};

/// What the balancer tried, and what it chose.
struct balance_report {
  std::vector<balance_cycle> cycles; ///< in order; none where the split was given, or there is only one part
  std::vector<std::size_t> split;    ///< the frozen events of each part
};

} // namespace fusefit
