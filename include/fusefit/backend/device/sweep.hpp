// A sweep is the kernel that runs one event loop over events on a device. This is the host's side of
// kernels/sweep.cl.
#pragma once

#include <fusefit/backend/detail/event_loop.hpp>
#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/device/sweep_source.hpp>
#include <fusefit/backend/device/tile_layout.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail::device {

/// Some events of one sample on the device: column after column, each padded by a vector's width.
struct slice {
  buffer columns;
  std::size_t events = 0;
  std::size_t stride = 0; ///< from one column to the next
};

/// What a sweep needs that is the same on every device of one vector width.
struct sweep_program {
  sweep_source source;
  std::vector<std::uint32_t> row_of; ///< for each derivative that the text can give

  sweep_program(const event_loop& loop, std::size_t width) : source(*loop.formula, loop.kind, width) {
    constexpr std::uint32_t unwanted = std::numeric_limits<std::uint32_t>::max();
    const std::vector<node_id>& moments = loop.moments.moments;
    for (const node_id derivative : source.derivatives())
      row_of.push_back(contains(moments, derivative) ? static_cast<std::uint32_t>(index_of(moments, derivative))
                                                     : unwanted);
    row_of.push_back(unwanted);
  }
};

/// Where a sweep leaves its totals, as two doubles each. It sums nothing unless the first of the numbers is 0.
struct totals_place {
  const buffer& numbers;
  std::size_t first = 0;
  bool begun = false; ///< by an earlier launch, so that the next adds to them
};

/// The memory through which the groups of a launch join their sums. All the sweeps of a queue share it.
struct exchange {
  buffer partials;
  buffer arrivals;
};

class sweep {
public:
  sweep(runtime& queue, const std::shared_ptr<const event_loop>& loop)
      : sweep(queue, loop, loop->compiled<sweep_program>(queue.limits().width)) {}

  /// Whether its loop has gone, so that no request can ask for it again.
  [[nodiscard]] bool expired() const { return loop_.expired(); }

  /// The coefficients go at the start of this.
  [[nodiscard]] memory& constants() { return *constants_; }

  /// Queues copies of the tables that each call fills anew.
  void send_tables() {
    for (const auto& [start, table] : changing_tables_)
      tables_->write(start, std::span{*table}.first(piecewise::length(piecewise{*table}.pieces())));
  }

  /// Queues the events of a slice, in as many launches as a display's watchdog demands.
  void queue(const slice& events, exchange& shared, totals_place& totals) {
    const std::size_t most = most_groups_for(events.events);
    const std::size_t launches = parts_of(events.events, most_events_for(most));
    const std::size_t length = parts_of(events.events, launches);
    grow(*queue_, shared.partials, most * tile_.partial_bytes());
    if (!shared.arrivals) shared.arrivals = queue_->upload(std::vector<std::uint32_t>(queue_->limits().groups));
    for (std::size_t begin = 0; begin < events.events; begin += length) {
      launch(events, {begin, std::min(begin + length, events.events)}, most, shared, totals);
      totals.begun = true;
    }
  }

private:
  static constexpr std::size_t most_partial_bytes = std::size_t{1} << 27U;

  sweep(runtime& queue, const std::shared_ptr<const event_loop>& loop, const sweep_program& program)
      : queue_(&queue), loop_(loop), squared_weights_(loop->kind == pass_kind::variance),
        event_bytes_(loop->formula->columns() * sizeof(double)),
        kernel_(queue.compile(program.source.text(queue.limits().constant_bytes), "sweep")),
        tile_(*loop, queue.limits(),
              kernel_->group_size(loop->kind == pass_kind::value ? queue.limits().value_group
                                                                 : queue.limits().derivative_group)),
        event_work_(tile_.rounds() * program.source.work() + loop->totals()),
        tables_(queue.upload(program.source.tables())), changing_tables_(program.source.changing_tables()) {
    const work_limits& limits = queue.limits();
    if (tile_.local_bytes() > limits.local_bytes)
      throw backend_error(concat(queue.info().describe(), ": its local memory cannot hold the ", tile_.scores(),
                                 " first derivatives of one event"));
    const std::size_t bytes = program.source.constant_bytes();
    constants_ = bytes <= limits.constant_bytes ? kernel_->constant_memory(bytes) : queue.allocate(bytes);
    constants_->write_bytes(program.source.row_of_byte(), std::as_bytes(std::span{program.row_of}));
    queue.wait();
    const std::size_t room = std::min(most_partial_bytes, limits.buffer_bytes) / tile_.partial_bytes();
    most_groups_ = std::min({limits.groups, kernel_->groups_at_once(tile_.items(), tile_.local_bytes()),
                             std::max<std::size_t>(room, 1)});
  }

  /// Few enough that their partial sums are small beside the events, unless each would then work for long.
  [[nodiscard]] std::size_t most_groups_for(std::size_t events) const {
    constexpr std::size_t small_bytes = std::size_t{1} << 17U;
    constexpr std::size_t long_work = std::size_t{1} << 23U;
    const std::size_t small = std::max(events * event_bytes_ / 4, small_bytes) / tile_.partial_bytes();
    return std::clamp<std::size_t>(std::max(small, events * event_work_ / long_work), 1, most_groups_);
  }

  /// Of one launch. A group adds its tiles' derivatives plainly, so a limit on their number bounds the rounding.
  [[nodiscard]] std::size_t most_events_for(std::size_t groups) const {
    const std::size_t busy_units = std::min(groups, queue_->info().compute_units);
    const std::size_t most_tiles = tile_.moments() != 0 ? 1U << 10U : 1U << 20U;
    return std::clamp(busy_units * queue_->limits().launch_work / event_work_, tile_.events(),
                      groups * most_tiles * tile_.events());
  }

  void launch(const slice& events, event_range range, std::size_t most_groups, const exchange& shared,
              const totals_place& totals) {
    const auto word = [](std::size_t n) { return static_cast<std::uint32_t>(n); };
    const std::size_t share = parts_of(parts_of(range.size(), tile_.events()), most_groups) * tile_.events();
    kernel_->launch(parts_of(range.size(), share), tile_.items(), constants_, tables_, events.columns,
                    std::uint64_t{events.stride}, std::uint64_t{range.begin}, std::uint64_t{range.end}, word(share),
                    word(tile_.moments()), word(tile_.scores()), word(tile_.rows()), word(tile_.strips()),
                    std::int32_t{squared_weights_}, shared.partials, shared.arrivals, totals.numbers,
                    std::uint64_t{totals.first}, std::int32_t{totals.begun}, local_memory(tile_.local_bytes()));
  }

  runtime* queue_;
  std::weak_ptr<const event_loop> loop_;
  bool squared_weights_;
  std::size_t event_bytes_;
  std::unique_ptr<kernel> kernel_;
  tile_layout tile_;
  std::size_t event_work_; ///< roughly, in instructions
  buffer tables_;
  std::vector<std::pair<std::size_t, std::shared_ptr<const lookup_table>>> changing_tables_;
  buffer constants_;
  std::size_t most_groups_ = 1;
};

} // namespace fusefit::detail::device
