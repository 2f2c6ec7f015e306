// Several engines at once, each on one contiguous range of the events.
#pragma once

#include <fusefit/backend/engine.hpp>
#include <fusefit/backend/hybrid/balancer.hpp>
#include <fusefit/detail/util/text.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class hybrid_engine final : public engine {
public:
  hybrid_engine(std::vector<std::unique_ptr<engine>> parts, balance_options options)
      : parts_(std::move(parts)), options_(std::move(options)), report_{.cycles = {}, .split = options_.split} {}

  [[nodiscard]] std::string describe() const override {
    const auto events = static_cast<double>(std::max<std::size_t>(1, events_in_split()));
    std::string text = "hybrid:";
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      text += concat("\n  ", parts_[k]->describe());
      if (balanced())
        text += concat("; ", report_.split[k], " events (",
                       decimals(100 * static_cast<double>(report_.split[k]) / events, 1), " %)");
    }
    return text;
  }

  void reserve(const request& work) override {
    for (const auto& part : parts_) part->reserve(work);
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    if (!balanced()) balance(work, range);
    if (events_in_split() != range.size())
      throw usage_error(
          concat("the given split has ", events_in_split(), " events, but the likelihood has ", range.size()));
    run(work, range, report_.split);
    for (std::size_t k = 0; k < parts_.size(); ++k)
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += sums_[k * sums.size() + i];
  }

  [[nodiscard]] bool balanced() const { return !report_.split.empty(); }
  [[nodiscard]] const balance_report& report() const { return report_; }

  /// Makes the next call balance anew.
  void forget_split() { report_ = {}; }

private:
  [[nodiscard]] std::size_t events_in_split() const {
    return std::accumulate(report_.split.begin(), report_.split.end(), std::size_t{0});
  }

  template <std::invocable<std::size_t, event_range> Visit>
  void for_each_share(event_range range, const std::vector<std::size_t>& split, Visit visit) {
    for (std::size_t k = 0, begin = range.begin; k < parts_.size(); begin += split[k++])
      if (split[k] != 0) visit(k, event_range{begin, begin + split[k]});
  }

  /// Queues the devices, does the host's shares, then waits: some drivers spin while they wait.
  void run(const request& work, event_range range, const std::vector<std::size_t>& split) {
    sums_.assign(parts_.size() * work.totals(), {});
    for_each_share(range, split, [&](std::size_t k, event_range share) { parts_[k]->start(work, share); });
    for (const bool waits : {false, true})
      for_each_share(range, split, [&](std::size_t k, event_range share) {
        if (parts_[k]->asynchronous() == waits)
          parts_[k]->add(work, share, std::span{sums_}.subspan(k * work.totals(), work.totals()));
      });
  }

  /// The median, after a first call that may compile or copy.
  template <std::invocable Call>
  double time(Call call) const {
    call();
    std::vector<double> seconds(options_.calls);
    for (double& s : seconds) {
      const auto before = std::chrono::steady_clock::now();
      call();
      s = std::chrono::duration<double>(std::chrono::steady_clock::now() - before).count();
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }

  /// Each part is timed alone, since the host cannot see when a device ends while it computes its own share.
  void balance(const request& work, event_range range) {
    balancer judge{range.size(), parts_.size(), options_};
    std::vector<compensated> ignored(work.totals());
    while (!judge.done()) {
      std::vector<double> seconds(parts_.size());
      for_each_share(range, judge.split(), [&](std::size_t k, event_range share) {
        seconds[k] = time([&] {
          parts_[k]->start(work, share);
          parts_[k]->add(work, share, ignored);
        });
      });
      judge.record(std::move(seconds), time([&] { run(work, range, judge.split()); }));
    }
    report_ = judge.report();
  }

  std::vector<std::unique_ptr<engine>> parts_;
  balance_options options_;
  balance_report report_;
  std::vector<compensated> sums_;
};

} // namespace fusefit::detail
