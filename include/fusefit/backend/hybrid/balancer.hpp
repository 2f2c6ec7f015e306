// The relative-power balancer. It is told times and gives shares, and never sees a clock or a device.
#pragma once

#include <fusefit/backend/balance.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace fusefit::detail {

class balancer {
public:
  balancer(std::size_t events, std::size_t parts, balance_options options)
      : options_(std::move(options)), events_(events), split_(in_proportion(std::vector(parts, 1.0))) {}

  /// The split to time next, or the frozen one once done().
  [[nodiscard]] const std::vector<std::size_t>& split() const { return split_; }
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] balance_report report() const { return {cycles_, split_}; }

  /// Takes the times of split().
  void record(std::vector<double> seconds, double call_seconds) {
    cycles_.push_back({split_, std::move(seconds), call_seconds});
    const balance_cycle& cycle = cycles_.back();
    std::vector<double> power(split_.size());
    for (std::size_t k = 0; k < power.size(); ++k)
      power[k] = static_cast<double>(cycle.events[k]) / std::max(cycle.seconds[k], 1e-12);

    if (!settled_) {
      if (cycles_.size() > options_.cycles) options_.threshold *= 2;
      split_ = in_proportion(power);
      settled_ = is_even(cycle) || was_timed(split_);
      if (!settled_) return;
      chosen_ = cycles_.size() - 1;
      for (std::size_t i = 0; i < cycles_.size(); ++i) prefer_if_faster(i, 1 - options_.threshold);
    } else {
      // Fewer parts win a near tie: they have less to go wrong in a busy machine.
      prefer_if_faster(cycles_.size() - 1, 1.03);
    }
    try_without_a_part();
  }

private:
  [[nodiscard]] static std::size_t working(const std::vector<std::size_t>& split) {
    return static_cast<std::size_t>(std::ranges::count_if(split, [](std::size_t n) { return n != 0; }));
  }

  [[nodiscard]] bool was_timed(const std::vector<std::size_t>& split) const {
    return std::ranges::find(cycles_, split, &balance_cycle::events) != cycles_.end();
  }

  void prefer_if_faster(std::size_t cycle, double margin) {
    if (cycles_[cycle].call_seconds < margin * cycles_[chosen_].call_seconds) chosen_ = cycle;
  }

  /// Whole granules for each part; the most powerful takes what is left.
  [[nodiscard]] std::vector<std::size_t> in_proportion(const std::vector<double>& power) const {
    const double total = std::accumulate(power.begin(), power.end(), 0.0);
    const auto first = static_cast<std::size_t>(std::ranges::max_element(power) - power.begin());
    std::vector<std::size_t> split(power.size());
    split[first] = events_;
    for (std::size_t k = 0; k < power.size() && total > 0; ++k) {
      if (k == first) continue;
      const double granules =
          static_cast<double>(events_) * power[k] / total / static_cast<double>(options_.granularity);
      split[k] = std::min(split[first], static_cast<std::size_t>(std::round(granules)) * options_.granularity);
      split[first] -= split[k];
    }
    return split;
  }

  /// The threshold is never below the time of one granule.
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

  /// Parts may share cores, or take longer to launch than they save. So if the call takes longer than some part
  /// took for its share, that part is tried alone, and the others without the least of them.
  void try_without_a_part() {
    const balance_cycle& best = cycles_[chosen_];
    const auto could_beat_it = [&](std::size_t k) {
      // A part's time for all events is at least its time for any share.
      return std::ranges::none_of(cycles_,
                                  [&](const balance_cycle& c) { return c.seconds[k] * 1.05 > best.call_seconds; });
    };
    std::vector<std::vector<double>> candidates;
    for (std::size_t k = 0; k < split_.size() && events_ != 0; ++k)
      if (could_beat_it(k)) candidates.emplace_back(split_.size())[k] = 1;
    const auto is_idle = [&](std::size_t k) {
      return best.events[k] != 0 && best.seconds[k] * 1.05 < best.call_seconds;
    };
    std::size_t idle = 0;
    for (std::size_t k = 0; k < split_.size(); ++k) idle += is_idle(k) ? 1U : 0U;
    if (working(best.events) > 2 && idle > 1) {
      std::vector<double> shares(best.events.begin(), best.events.end());
      *std::ranges::min_element(shares, {}, [](double n) { return n == 0 ? HUGE_VAL : n; }) = 0;
      candidates.insert(candidates.begin(), shares);
    }
    for (const std::vector<double>& shares : candidates)
      if (split_ = in_proportion(shares); !was_timed(split_)) return;
    split_ = best.events;
    done_ = true;
  }

  balance_options options_;
  std::size_t events_;
  std::vector<std::size_t> split_;
  std::vector<balance_cycle> cycles_;

  std::size_t chosen_ = 0;
  bool settled_ = false;
  bool done_ = false;
};

} // namespace fusefit::detail
