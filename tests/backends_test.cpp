#include "support/checks.hpp"

#include <fusefit/support/threads.hpp>

#include <cstdlib>
#include <thread>

namespace {

// [own_backend]
/// Gives half of each range to a second thread.
class two_halves final : public ff::engine {
public:
  void add(const ff::request& work, ff::event_range range, std::span<ff::compensated> sums) override {
    const std::size_t middle = range.begin + range.size() / 2;
    std::vector<ff::compensated> upper(work.totals());
    std::thread helper{[&] { work.evaluate({middle, range.end}, upper); }};
    work.evaluate({range.begin, middle}, sums);
    helper.join();
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += upper[i];
  }

  [[nodiscard]] std::string describe() const override { return "two halves"; }
};

ff::backend own_backend() {
  return {"halves", [] { return std::make_unique<two_halves>(); }};
}
// [own_backend]

} // namespace

TEST_CASE("every count of events about a lane, block, chunk or group gives the reference's answer", "[backend]") {
  const reference::model mass{"mass"};
  const ff::dataset all = ff::generate(mass.pdf(), {.events = std::size_t{513} * 128, .seed = 2});
  std::vector<std::size_t> counts{1, 3, std::size_t{513} * 4, std::size_t{513} * 8, all.size()};
  for (std::size_t width = 2; width <= 8192; width *= 2) ff::detail::append(counts, {width - 1, width, width + 1});
  for (const std::size_t count : counts) {
    INFO(count);
    const ff::dataset data = ff::dataset::view({{mass.m, all[mass.m].first(count)}});
    const ff::likelihood expected{mass.pdf(), data, ff::backend{"reference"}};
    check_agreement({mass.pdf(), data}, expected);
    if (count < 4) check_agreement({mass.pdf(), data, ff::backend{"cpu:16"}}, expected);
  }
}

TEST_CASE("513 whole chunks give the reference's answer", "[slow]") {
  const reference::model mass{"mass"};
  const ff::dataset data = ff::generate(mass.pdf(), {.events = std::size_t{513} * 4096, .seed = 2});
  CHECK_THAT(ff::likelihood(mass.pdf(), data).nll(),
             close_to(ff::likelihood(mass.pdf(), data, ff::backend{"reference"}).nll(), 1e-14));
}

TEST_CASE("any number of threads gives the same bits", "[threads]") {
  const reference::model model{"etaprime21"};
  const ff::dataset data = ff::generate(model.pdf(), {.events = 30'011, .seed = 1});
  const ff::likelihood one{model.pdf(), data, ff::backend{"cpu:1"}};
  const numbers x = one.start();
  for (const char* name : {"cpu:2", "cpu:3", "cpu:7"}) {
    const ff::likelihood many{model.pdf(), data, ff::backend{name}};
    CHECK(many.nll() == one.nll());
    CHECK(many.gradient(x) == one.gradient(x));
    CHECK(many.hessian(x) == one.hessian(x));
  }
}

TEST_CASE("likelihoods give their own bits in turn, from threads, and inside a parallel region",
          "[backend][threads]") {
  const reference::model mass{"mass"};
  const reference::model eta{"etaprime21"};
  const std::array likes{ff::likelihood{mass.pdf(), mass.data()}, ff::likelihood{eta.pdf(), eta.data()}};
  const std::array alone{likes[0].nll(), likes[1].nll()};
  std::array<double, 12> found{};
  const auto call = [&](std::size_t i) { found[i] = likes[i % 2].nll(); };
  for (std::size_t i = 0; i < 4; ++i) call(i);
  std::vector<std::thread> threads;
  for (std::size_t i = 4; i < 8; ++i) threads.emplace_back(call, i);
  for (std::thread& thread : threads) thread.join();
  ff::detail::parallel_for(4, 3, [&](std::size_t i, std::size_t) { call(8 + i); });
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(found[i] == alone[i % 2]);
}

TEST_CASE("a user's backend runs a whole fit, alone or balanced with ours", "[threads]") {
  const reference::model mass{"mass", reference::purpose::fit};
  const ff::likelihood alone{mass.pdf(), mass.data(), own_backend()};
  CHECK(alone.describe() == "two halves; 10000 events");
  check_fit(mass, ff::fit(alone));

  ff::likelihood both{mass.pdf(), mass.data(), (ff::backend{"cpu:1"} + own_backend()).with({.calls = 1})};
  check_fit(mass, ff::fit(both));
  const ff::balance_report report = both.rebalance();
  CHECK(report.cycles.front().events == std::vector<std::size_t>{4880, 5120});
  CHECK(report.split[0] + report.split[1] == 10'000);
  CHECK(
      ff::likelihood(mass.pdf(), mass.data(), (ff::backend{"cpu:1"} + own_backend()).with({.split = report.split}))
          .nll() == both.nll());
}

TEST_CASE("a given split is used as it is") {
  const reference::model mass{"mass"};
  const ff::backend two{"reference + CPU:1"};
  const ff::likelihood like{mass.pdf(), mass.data(), two.with({.split = {1001, 8999}})};
  CHECK_THAT(like.nll(), close_to(mass.expected.at("nll").nominal));
  CHECK(like.balance().cycles.empty());
  CHECK(has(like.describe(), "1001 events (10.0 %)"));
  CHECK_REFUSED(usage_error, ff::likelihood(mass.pdf(), mass.data(), two.with({.split = {1, 2}})).nll(), "3 events",
                "10000");
  CHECK_REFUSED(usage_error, two.with({.split = {1}}), "1 shares", "2 parts");
}

TEST_CASE("backend texts are checked", "[no-device]") {
  for (const char* text : {"", "gpu", "cpu:", "cpu:0", "cpu:-1", "cpu:2x", "cpu:99999", "cpu+", "reference:1",
                           "opencl:x", "hybrid+cpu"})
    CHECK_REFUSED(backend_error, ff::backend{text}, std::string{"'"} + text + "' is not a backend");
  CHECK_REFUSED(backend_error, ff::backend{"opencl:99"}, "'opencl:99'",
                ff::devices().empty() ? "is present" : ff::devices().front().name);
  const reference::model mass{"mass"};
  const ff::likelihood like{mass.pdf(), mass.data(), ff::backend{"hybrid"}};
  CHECK_THAT(like.nll(), close_to(mass.expected.at("nll").nominal));
  CHECK(has(like.describe(), std::string{ff::detail::instruction_set()}));
}
