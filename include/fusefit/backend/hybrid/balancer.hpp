// Chooses how many events each part of a backend gets. It is told times and gives shares, and never sees a clock
// or a device.
//
// A split is a number of events for each part, and a cycle is the timing of one split. There are two stages:
//
// 1. Even out. Start with equal shares. After each cycle, share the events in proportion to each part's power, its
//    events per second, until all parts take about as long or a split comes up again.
// 2. Leave out. Parts may share cores, or take longer to launch than they save. So time the splits with fewer
//    parts that might be faster, and keep the best.
#pragma once

#include <fusefit/backend/balance.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

class balancer {
public:
  using shares = std::vector<std::size_t>;

  balancer(std::size_t events, std::size_t parts, balance_options options)
      : options_(std::move(options)), events_(events), split_(in_proportion(std::vector(parts, 1.0))) {}

  /// The split to time next, or the frozen one once done().
  [[nodiscard]] const shares& split() const { return split_; }
  [[nodiscard]] bool done() const { return stage_ == stage::done; }
  [[nodiscard]] balance_report report() const { return {cycles_, split_}; }

  /// Takes the times of split(): that of each part alone, and that of the whole call.
  void record(std::vector<double> seconds, double call_seconds) {
    cycles_.push_back({split_, std::move(seconds), call_seconds});
    if (stage_ == stage::even_out)
      even_out();
    else
      choose_if_faster(cycles_.size() - 1, allowance_for_fewer_parts);
    if (stage_ == stage::leave_out) leave_out_or_finish();
  }

private:
  enum class stage : unsigned char { even_out, leave_out, done };

  /// Fewer parts win a near tie: they have less to go wrong in a busy machine.
  static constexpr double allowance_for_fewer_parts = 1.03;
  /// One time is clearly shorter than another if it still is when multiplied by this.
  static constexpr double clear_margin = 1.05;
  /// A clock may give 0 for a small share.
  static constexpr double shortest_time = 1e-12;

  void even_out() {
    const balance_cycle& latest = cycles_.back();
    // Noise may keep the times from ever agreeing, so the demand eases.
    if (cycles_.size() > options_.cycles) options_.threshold *= 2;
    split_ = in_proportion(power_in(latest));
    if (!is_even(latest) && !was_timed(split_)) return;

    // The latest split stands, unless an earlier one was faster by more than the threshold.
    best_ = cycles_.size() - 1;
    for (std::size_t cycle = 0; cycle < cycles_.size(); ++cycle) choose_if_faster(cycle, 1 - options_.threshold);
    stage_ = stage::leave_out;
  }

  void leave_out_or_finish() {
    if (try_without_the_least_part() || try_a_part_alone()) return;
    split_ = cycles_[best_].events;
    stage_ = stage::done;
  }

  /// Worth a cycle where three or more parts work, and several of them end clearly before the call does.
  bool try_without_the_least_part() {
    const balance_cycle& best = cycles_[best_];
    std::size_t working = 0;
    std::size_t early = 0;
    std::size_t least = 0;
    std::vector<double> power(best.events.size());
    for (std::size_t k = 0; k < power.size(); ++k) {
      if (best.events[k] == 0) continue;
      if (working++ == 0 || best.events[k] < best.events[least]) least = k;
      if (best.seconds[k] * clear_margin < best.call_seconds) ++early;
      power[k] = static_cast<double>(best.events[k]);
    }
    power[least] = 0;
    return working > 2 && early > 1 && propose(power);
  }

  bool try_a_part_alone() {
    for (std::size_t k = 0; k < split_.size() && events_ != 0; ++k) {
      std::vector<double> power(split_.size());
      power[k] = 1;
      if (might_win_alone(k) && propose(power)) return true;
    }
    return false;
  }

  /// A part's time for all events is at least its time for any share. One that has nearly all of them is always
  /// worth a cycle, since the others can save it little.
  [[nodiscard]] bool might_win_alone(std::size_t part) const {
    if (10 * cycles_[best_].events[part] >= 9 * events_) return true;
    for (const balance_cycle& cycle : cycles_)
      if (cycle.seconds[part] * clear_margin > cycles_[best_].call_seconds) return false;
    return true;
  }

  /// Makes this the next split. False if it has been timed already.
  bool propose(const std::vector<double>& power) {
    split_ = in_proportion(power);
    return !was_timed(split_);
  }

  void choose_if_faster(std::size_t cycle, double allowance) {
    if (cycles_[cycle].call_seconds < allowance * cycles_[best_].call_seconds) best_ = cycle;
  }

  [[nodiscard]] bool was_timed(const shares& split) const {
    for (const balance_cycle& cycle : cycles_)
      if (cycle.events == split) return true;
    return false;
  }

  /// Each part's events per second.
  [[nodiscard]] static std::vector<double> power_in(const balance_cycle& cycle) {
    std::vector<double> power(cycle.events.size());
    for (std::size_t k = 0; k < power.size(); ++k)
      power[k] = static_cast<double>(cycle.events[k]) / std::max(cycle.seconds[k], shortest_time);
    return power;
  }

  /// Each part gets whole granules, which are runs of `granularity` events. The most powerful takes what is left.
  [[nodiscard]] shares in_proportion(const std::vector<double>& power) const {
    double total = 0;
    std::size_t strongest = 0;
    for (std::size_t k = 0; k < power.size(); ++k) {
      total += power[k];
      if (power[k] > power[strongest]) strongest = k;
    }
    shares split(power.size());
    split[strongest] = events_;
    for (std::size_t k = 0; k < power.size() && total > 0; ++k) {
      if (k == strongest) continue;
      const double granules =
          static_cast<double>(events_) * power[k] / total / static_cast<double>(options_.granularity);
      split[k] = std::min(split[strongest], static_cast<std::size_t>(std::round(granules)) * options_.granularity);
      split[strongest] -= split[k];
    }
    return split;
  }

  /// Whether the working parts' times agree within the threshold, or within the time of one granule, which is as
  /// close as shares can bring them.
  [[nodiscard]] bool is_even(const balance_cycle& cycle) const {
    double slowest = 0;
    double fastest = HUGE_VAL;
    double granule = 0;
    for (std::size_t k = 0; k < cycle.events.size(); ++k) {
      if (cycle.events[k] == 0) continue;
      slowest = std::max(slowest, cycle.seconds[k]);
      fastest = std::min(fastest, cycle.seconds[k]);
      granule = std::max(granule, cycle.seconds[k] * static_cast<double>(options_.granularity) /
                                      static_cast<double>(cycle.events[k]));
    }
    return !(slowest - fastest > std::max(options_.threshold * slowest, granule));
  }

  balance_options options_;
  std::size_t events_;
  shares split_;
  std::vector<balance_cycle> cycles_;
  std::size_t best_ = 0; ///< the cycle whose split is to be frozen, once the shares are even
  stage stage_ = stage::even_out;
};

} // namespace fusefit::detail
