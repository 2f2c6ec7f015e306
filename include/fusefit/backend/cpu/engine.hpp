// Threads and SIMD.
//
// The events are cut into segments that depend on their number alone. One thread adds up each segment, and the
// segments are joined in order as compensated sums, so any number of threads gives the same bits.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// An event loop as instructions for the vector machine. Both are assembled at once, although few events need the
/// careful one, because a call that meets such an event must not allocate.
struct cpu_programs {
  program fast;
  program careful;

  explicit cpu_programs(const event_loop& loop)
      : fast(assemble(loop.recipe_for(evaluation::fast))), careful(assemble(loop.recipe_for(evaluation::careful))) {
  }
};

inline const cpu_programs& programs_of(const sample_pass& part) { return part.loop->compiled<cpu_programs>(); }

class cpu_engine final : public engine {
public:
  /// 0 threads asks for the default number.
  explicit cpu_engine(std::size_t threads) : workers_(thread_count(threads)) {}

  [[nodiscard]] std::string describe() const override {
    return concat("cpu: ", instruction_set(), " (", lanes, " doubles), ", workers_.size(),
                  workers_.size() == 1 ? " thread" : " threads");
  }

  void reserve(const request& work) override {
    const request_data& data = work.data();
    cut_into_segments(data, {0, work.events()});
    // Fewer events may come in more segments.
    const std::size_t most = std::min(most_segments, work.events() / longest_block) + data.samples->size();
    segments_.reserve(most);
    totals_.reserve(most);
    for (worker& w : workers_) w.prepare(data);
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    const request_data& data = work.data();
    const std::size_t effort = cut_into_segments(data, range);
    // One thread or all: OpenMP ends threads and makes new ones whenever a team changes its size.
    const std::size_t threads = segments_.size() > 1 && effort >= effort_for_a_team ? workers_.size() : 1;
    for (std::size_t t = 0; t < threads; ++t) workers_[t].prepare(data);
    parallel_for(segments_.size(), threads, [&](std::size_t i, std::size_t thread) {
      workers_[thread].add_up(data, segments_[i], totals_of(segments_[i]));
    });
    for (const segment& part : segments_) {
      std::size_t total = data.plan->samples[part.sample].first_total;
      for (const compensated& sum : totals_of(part)) sums[total++] += sum;
    }
  }

private:
  /// Events times instructions: about ten microseconds, which repays waking the threads.
  static constexpr std::size_t effort_for_a_team = 60'000;
  /// SIMD lanes are emptied into compensated sums after this many events.
  static constexpr std::size_t chunk = 4096;

  static constexpr std::size_t most_segments = 512;

  struct segment {
    std::size_t sample = 0;
    event_range events;
    std::size_t first_total = 0;
    std::size_t totals = 0;
  };

  class alignas(128) worker {
  public:
    /// Makes room for any segment of the pass, since `add_up` runs in a parallel region and must not throw.
    void prepare(const request_data& data) {
      for (const sample_pass& part : data.plan->samples) {
        const cpu_programs& loop = programs_of(part);
        fast_.reserve(loop.fast);
        careful_.reserve(loop.careful);
        lanes_.reserve(loop.fast.packed_totals);
      }
      fast_sample_ = careful_sample_ = none;
    }

    [[gnu::noinline]] void add_up(const request_data& data, const segment& part, std::span<compensated> totals) {
      const cpu_programs& loop = programs_of(data.plan->samples[part.sample]);
      const column_pointers columns = (*data.samples)[part.sample].columns;
      if (std::exchange(fast_sample_, part.sample) != part.sample)
        fast_.load(loop.fast, coefficients_of(data, part.sample));
      for (compensated& total : totals) total = {};
      lanes_.send_others_to(totals);
      for (std::size_t at = part.events.begin; at < part.events.end;) {
        const std::size_t end = std::min(at + chunk, part.events.end);
        while ((at = fast_.run(columns, at, end, lanes_)) < end) {
          // A density here is not a moderate positive number: do this block again, in logarithms.
          if (std::exchange(careful_sample_, part.sample) != part.sample)
            careful_.load(loop.careful, coefficients_of(data, part.sample));
          at = careful_.run(columns, at, std::min(at + loop.fast.block, end), lanes_);
        }
        lanes_.empty_into(totals.first(loop.fast.packed_totals));
      }
    }

  private:
    static constexpr std::size_t none = ~std::size_t{0};
    lane_totals lanes_;
    machine fast_;
    machine careful_;
    std::size_t fast_sample_ = none;
    std::size_t careful_sample_ = none;
  };

  /// Long enough that a segment's totals cost little, and few enough that they take little memory.
  static std::size_t segment_length(std::size_t events, std::size_t totals) {
    const std::size_t shortest = std::min(totals > 64 ? chunk : 4 * longest_block, events / 8);
    const std::size_t count = std::clamp<std::size_t>((std::size_t{1} << 19U) / totals, 16, most_segments);
    return (std::max(shortest, events / count) / longest_block + 1) * longest_block;
  }

  /// Returns the effort that they take.
  std::size_t cut_into_segments(const request_data& data, event_range range) {
    segments_.clear();
    std::size_t effort = 0;
    std::size_t first_total = 0;
    for_each_sample(data, range, [&](std::size_t s, event_range own) {
      const program& fast = programs_of(data.plan->samples[s]).fast;
      const std::size_t length = segment_length(range.size(), fast.totals);
      effort += own.size() * fast.instructions.size();
      for (std::size_t at = own.begin; at < own.end; at += length, first_total += fast.totals)
        segments_.push_back({s, {at, std::min(at + length, own.end)}, first_total, fast.totals});
    });
    if (totals_.size() < first_total) totals_.resize(first_total);
    return effort;
  }

  std::span<compensated> totals_of(const segment& part) {
    return std::span{totals_}.subspan(part.first_total, part.totals);
  }

  std::vector<worker> workers_;
  std::vector<segment> segments_;
  std::vector<compensated> totals_;
};

} // namespace fusefit::detail
