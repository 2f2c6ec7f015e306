#include "support/checks.hpp"

#include <fusefit/backend/hybrid/balancer.hpp>

#include <numeric>

namespace {

struct simulated_device {
  double seconds_per_event = 0;
  double launch = 0;

  [[nodiscard]] double time(std::size_t events) const {
    return events == 0 ? 0 : launch + seconds_per_event * static_cast<double>(events);
  }
};

double call_time(const std::vector<simulated_device>& devices, const std::vector<std::size_t>& split) {
  double slowest = 0;
  for (std::size_t k = 0; k < split.size(); ++k) slowest = std::max(slowest, devices[k].time(split[k]));
  return slowest;
}

ff::balance_report balance(const std::vector<simulated_device>& devices, std::size_t events, double noise = 0,
                           bool share_cores = false) {
  ff::detail::balancer judge{events, devices.size(), {}};
  random_stream random{events, devices.size()};
  for (int cycle = 0; cycle < 40 && !judge.done(); ++cycle) {
    numbers seconds;
    for (const simulated_device& device : devices)
      seconds.push_back(device.time(judge.split()[seconds.size()]) * std::exp(noise * random.normal()));
    judge.record(seconds,
                 share_cores ? std::accumulate(seconds.begin(), seconds.end(), 0.0) : std::ranges::max(seconds));
  }
  REQUIRE(judge.done());
  REQUIRE(std::accumulate(judge.split().begin(), judge.split().end(), std::size_t{0}) == events);
  return judge.report();
}

} // namespace

TEST_CASE("proportional devices balance within three cycles") {
  constexpr std::size_t count = 50'000'000;
  for (const double ratio : {1.0, 1.5, 7.0, 100.0, 1000.0})
    for (const std::size_t parts : {2U, 3U, 5U}) {
      std::vector<simulated_device> devices(parts, {1e-9});
      devices.back().seconds_per_event *= ratio;
      const ff::balance_report report = balance(devices, count);
      const double ideal = count * 1e-9 / (static_cast<double>(parts - 1) + 1 / ratio);
      INFO(ratio << " to 1, " << parts << " parts");
      const auto is_even = [&](const ff::balance_cycle& cycle) { return cycle.call_seconds < 1.01 * ideal; };
      CHECK(std::ranges::find_if(report.cycles, is_even) - report.cycles.begin() < 2);
      CHECK(report.cycles.size() <= 3);
      CHECK(call_time(devices, report.split) < 1.035 * ideal);
    }
}

TEST_CASE("a device that only slows the whole gets no events") {
  CHECK(balance({{1e-8}, {1e-10, 1e-3}}, 10'000).split == std::vector<std::size_t>{10'000, 0});
  CHECK(balance({{2e-8}, {1e-8}}, 1'000'000, 0, true).split == std::vector<std::size_t>{0, 1'000'000});
  CHECK(balance({{1e-8}, {1e-8}, {1e-10, 1e-1}}, 1'000'000).split[2] == 0);
  CHECK(balance({{1e-8}, {1e-10, 1e-3}}, 100'000'000).split[1] > 95'000'000);
}

TEST_CASE("a card works alone if the host's small share holds it up") {
  const std::vector<simulated_device> devices{{1e-9}, {2e-11}};
  ff::detail::balancer judge{10'000'000, 2, {}};
  while (!judge.done()) {
    const std::vector<std::size_t> split = judge.split();
    judge.record({devices[0].time(split[0]), devices[1].time(split[1])},
                 call_time(devices, split) * (split[0] != 0 ? 1.04 : 1));
  }
  CHECK(judge.split()[0] == 0);
}

TEST_CASE("balancing always ends, and is never much worse than the best device alone") {
  random_stream random{6, 0};
  for (int trial = 0; trial < 600; ++trial) {
    std::vector<simulated_device> devices(2 + random.bits() % 4);
    for (simulated_device& device : devices)
      device = {1e-10 * std::pow(1000, random.uniform()), 1e-7 * std::pow(1e4, random.uniform())};
    const auto count = static_cast<std::size_t>(std::pow(1e8, random.uniform())) - 1;
    const double noise = trial % 3 == 0 ? 0 : (trial % 3 == 1 ? 0.02 : 1);
    const ff::balance_report report = balance(devices, count, noise);
    double best_alone = infinity;
    for (const simulated_device& device : devices) best_alone = std::min(best_alone, device.time(count));
    INFO("trial " << trial);
    if (noise < 1) CHECK(call_time(devices, report.split) <= (noise == 0 ? 1.1 : 1.2) * best_alone);
  }
}
