// Runs passes on a device, to totals that stay there. It keeps the events on the device from one pass to the next.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/device/sweep.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit::detail::device {

class pass_runner {
public:
  explicit pass_runner(runtime& queue) : queue_(queue) {}

  /// Queues a pass, which leaves each total as two doubles among the `numbers`. It sums nothing unless the first of
  /// those is 0. `send(first, count, target)` must queue a copy of these coefficients to the start of the target.
  template <std::invocable<std::size_t, std::size_t, memory&> Send>
  void queue_pass(const request_data& data, event_range range, Send send, const buffer& numbers,
                  std::size_t first_total) {
    copy_events(data, range);
    for_each_sample(data, range, [&](std::size_t s, event_range) {
      const sample_pass& part = data.plan->samples[s];
      sweep& loop = sweep_for(part.loop);
      if (const std::size_t count = part.loop->formula->coefficients(); count != 0)
        send(part.first_coefficient, count, loop.constants());
      loop.send_tables();
      totals_place totals{numbers, first_total + 2 * part.first_total};
      for (const slice& events : slices_[s]) loop.queue(events, exchange_, totals);
    });
  }

private:
  sweep& sweep_for(const std::shared_ptr<const event_loop>& loop) {
    if (const auto known = sweeps_.find(loop->identity()); known != sweeps_.end()) return known->second;
    // Looking for expired sweeps only when their number has doubled keeps the cost of each new one constant.
    if (sweeps_.size() >= 2 * sweeps_kept_) {
      std::erase_if(sweeps_, [](const auto& entry) { return entry.second.expired(); });
      sweeps_kept_ = sweeps_.size();
    }
    return sweeps_.try_emplace(loop->identity(), queue_, loop).first->second;
  }

  /// Copies the range's events to the device, unless just those are there. The bits of a result depend on how
  /// they are sliced, so a wider copy will not do.
  void copy_events(const request_data& data, event_range range) {
    if (copied_ == range) return;
    copied_.reset();
    slices_.clear();
    slices_.resize(data.samples->size());
    try {
      for_each_sample(data, range,
                      [&](std::size_t s, event_range own) { copy_sample((*data.samples)[s], own, slices_[s]); });
      queue_.wait();
    } catch (const backend_error&) {
      queue_.drain();
      slices_.clear();
      throw;
    }
    copied_ = range;
  }

  /// In as many slices as the size of a buffer demands.
  void copy_sample(const sample& events, event_range range, std::vector<slice>& slices) const {
    constexpr std::size_t alignment = 32;
    static constexpr std::array<double, 8> padding{};
    const std::size_t columns = std::max<std::size_t>(events.columns.size(), 1);
    const std::size_t capacity =
        (std::max<std::size_t>(queue_.limits().buffer_bytes / sizeof(double) / columns / alignment, 3) - 2) *
        alignment;
    for (std::size_t first = range.begin; first < range.end; first += capacity) {
      const std::size_t count = std::min(capacity, range.end - first);
      const std::size_t stride = (count / alignment + 2) * alignment;
      slices.push_back({queue_.allocate(events.columns.size() * stride * sizeof(double)), count, stride});
      memory& target = *slices.back().columns;
      for (std::size_t c = 0; c < events.columns.size(); ++c) {
        target.write(c * stride, {events.columns[c] + first, count});
        target.write(c * stride + count, padding);
      }
    }
  }

  runtime& queue_;
  std::optional<event_range> copied_;
  std::vector<std::vector<slice>> slices_;          ///< of each sample
  std::unordered_map<std::uint64_t, sweep> sweeps_; ///< by the identity of their loops
  std::size_t sweeps_kept_ = 0;
  exchange exchange_;
};

} // namespace fusefit::detail::device
