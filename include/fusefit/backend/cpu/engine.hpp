// Threads and SIMD.
//
// The events are cut into segments that depend on their number alone. One thread adds up each segment, and the
// segments are joined in order as compensated sums, so any number of threads gives the same bits.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// An event loop as instructions for the vector machine.
template <evaluation Mode>
struct cpu_program : program {
  explicit cpu_program(const event_loop& loop) : program(assemble(loop.recipe_for(Mode))) {}
};

template <evaluation Mode = evaluation::fast>
const program& program_of(const sample_pass& part) {
  return part.loop->compiled<cpu_program<Mode>>();
}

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
    for (worker& w : workers_) w.prepare(data, true);
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    const request_data& data = work.data();
    const std::size_t effort = cut_into_segments(data, range);
    // One thread or all: OpenMP ends threads and makes new ones whenever a team changes its size.
    const std::size_t threads = segments_.size() > 1 && effort >= effort_for_a_team ? workers_.size() : 1;
    // Few events need the careful program. It is assembled all the same for a value or a gradient, because those
    // must not allocate when they meet one.
    const bool is_ready =
        needs_care_ || segments_.empty() || !has_outer_product(data.plan->samples.front().loop->kind);
    if (!add_up_segments(data, threads, is_ready)) add_up_segments(data, threads, needs_care_ = true);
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
    void prepare(const request_data& data, bool with_care) {
      for (const sample_pass& part : data.plan->samples) {
        fast_.reserve(program_of(part));
        lanes_.reserve(program_of(part).packed_totals);
        if (with_care) careful_.reserve(program_of<evaluation::careful>(part));
      }
      with_care_ = with_care;
      fast_sample_ = careful_sample_ = none;
    }

    /// False if an event needs the careful program, and it was not prepared for that.
    [[gnu::noinline]] bool add_up(const request_data& data, const segment& part, std::span<compensated> totals) {
      const sample_pass& work = data.plan->samples[part.sample];
      const program& fast = program_of(work);
      const column_pointers columns = (*data.samples)[part.sample].columns;
      if (std::exchange(fast_sample_, part.sample) != part.sample)
        fast_.load(fast, coefficients_of(data, part.sample));
      for (compensated& total : totals) total = {};
      lanes_.send_others_to(totals);
      for (std::size_t at = part.events.begin; at < part.events.end;) {
        const std::size_t end = std::min(at + chunk, part.events.end);
        while ((at = fast_.run(columns, at, end, lanes_)) < end && with_care_) {
          // A density here is not a moderate positive number: do this block again, in logarithms.
          if (std::exchange(careful_sample_, part.sample) != part.sample)
            careful_.load(program_of<evaluation::careful>(work), coefficients_of(data, part.sample));
          at = careful_.run(columns, at, std::min(at + fast.block, end), lanes_);
        }
        lanes_.empty_into(totals.first(fast.packed_totals));
        if (at < end) return false;
      }
      return true;
    }

  private:
    static constexpr std::size_t none = ~std::size_t{0};
    lane_totals lanes_;
    machine fast_;
    machine careful_;
    bool with_care_ = false;
    std::size_t fast_sample_ = none;
    std::size_t careful_sample_ = none;
  };

  bool add_up_segments(const request_data& data, std::size_t threads, bool with_care) {
    for (std::size_t t = 0; t < threads; ++t) workers_[t].prepare(data, with_care);
    std::atomic<bool> is_whole = true;
    parallel_for(segments_.size(), threads, [&](std::size_t i, std::size_t thread) {
      if (is_whole && !workers_[thread].add_up(data, segments_[i], totals_of(segments_[i]))) is_whole = false;
    });
    return is_whole;
  }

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
      const program& fast = program_of(data.plan->samples[s]);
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
  bool needs_care_ = false; ///< some event has needed the careful program for a matrix
};

} // namespace fusefit::detail
