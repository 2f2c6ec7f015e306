// Several engines at once, each on one contiguous range of the events.
#pragma once

#include <fusefit/backend/detail/balance_state.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/backend/hybrid/balancer.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <ctime>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class hybrid_engine final : public engine {
public:
  hybrid_engine(std::vector<std::unique_ptr<engine>> parts, balance_options options)
      : parts_(std::move(parts)), options_(std::move(options)), state_{{.cycles = {}, .split = options_.split}} {}

  [[nodiscard]] std::string describe() const override {
    const auto events = static_cast<double>(std::max<std::size_t>(1, events_in_split()));
    std::string text = "hybrid:";
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      text += concat("\n  ", parts_[k]->describe());
      if (state_.balanced())
        text += concat("; ", state_.report.split[k], " events (",
                       decimals(100 * static_cast<double>(state_.report.split[k]) / events, 1), " %)",
                       state_.report.split[k] == 0 && !state_.report.cycles.empty()
                           ? ", since it would not speed up a call"
                           : "");
    }
    return text;
  }

  void reserve(const request& work) override {
    for (const auto& part : parts_) part->reserve(work);
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    if (!state_.balanced()) balance(work, range);
    if (events_in_split() != range.size())
      throw usage_error(
          concat("the given split has ", events_in_split(), " events, but the likelihood has ", range.size()));
    run(work, range, state_.report.split);
    for (std::size_t k = 0; k < parts_.size(); ++k)
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += sums_[k * sums.size() + i];
  }

  balance_state* fusefit_balance_state() override { return &state_; }

private:
  [[nodiscard]] std::size_t events_in_split() const {
    std::size_t events = 0;
    for (const std::size_t share : state_.report.split) events += share;
    return events;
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

  /// The median, after a first call that may compile or copy. It also makes a jump of the clock harmless, so the C
  /// library's clock will do, which costs every program less to compile than <chrono>.
  template <std::invocable Call>
  double time(Call call) const {
    call();
    std::vector<double> seconds(options_.calls);
    for (double& s : seconds) {
      std::timespec before{};
      std::timespec after{};
      std::timespec_get(&before, TIME_UTC);
      call();
      std::timespec_get(&after, TIME_UTC);
      s = std::max(0.0, static_cast<double>(after.tv_sec - before.tv_sec) +
                            1e-9 * static_cast<double>(after.tv_nsec - before.tv_nsec));
    }
    std::sort(seconds.begin(), seconds.end());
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
    state_.report = judge.report();
  }

  std::vector<std::unique_ptr<engine>> parts_;
  balance_options options_;
  balance_state state_;
  std::vector<compensated> sums_;
};

} // namespace fusefit::detail
