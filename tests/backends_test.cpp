#include "support/checks.hpp"

#include <fusefit/detail/math/pack.hpp>
#include <fusefit/detail/util/escape.hpp>
#include <fusefit/detail/util/threads.hpp>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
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

/// What engines have read, kept beyond their lives.
struct formulas_read {
  std::map<std::uint64_t, ff::row_formula> formulas;
  std::set<std::string> operations;
  std::size_t engines = 0;
};

/// Sums by reading the formula, and never calls request::evaluate. It does a few operations itself, by name.
class formula_reader final : public ff::engine {
public:
  explicit formula_reader(formulas_read& log) : log_(log) { ++log.engines; }

  void reserve(const ff::request& work) override {
    for (std::size_t p = 0; p < work.parts(); ++p) CHECK(work.part(p, {0, work.events()}).coefficients.empty());
  }

  void add(const ff::request& work, ff::event_range range, std::span<ff::compensated> sums) override {
    for (std::size_t p = 0; p < work.parts(); ++p) {
      const ff::request_part part = work.part(p, range);
      // Always the first with this identity, so two formulas that shared one would give wrong sums.
      const ff::row_formula& formula =
          log_.formulas.try_emplace(part.formula.identity(), part.formula).first->second;
      for (const auto& step : formula.steps()) log_.operations.emplace(step.operation());
      for (std::size_t row = part.rows.begin; row < part.rows.end; ++row) {
        numbers values;
        for (const auto& step : formula.steps()) values.push_back(value_of(step, values, part, row));
        std::size_t total = part.first_total;
        for (const auto [left, right] : formula.summands()) sums[total++] += values.at(left) * values.at(right);
      }
    }
  }

  [[nodiscard]] std::string describe() const override { return "reader"; }

private:
  static double value_of(const ff::row_formula::step& step, const numbers& earlier, const ff::request_part& part,
                         std::size_t row) {
    numbers x;
    for (const std::size_t operand : step.operands()) x.push_back(earlier.at(operand));
    const std::string_view name = step.operation();
    if (name == "coefficient") return part.coefficients[step.index()];
    if (name == "column") return part.columns[step.index()][row];
    if (name == "subtract") return x.at(0) - x.at(1);
    if (name == "divide") return x.at(0) / x.at(1);
    if (name == "select") return x.at(0) != 0 ? x.at(1) : x.at(2);
    if (name == "log") return std::log(x.at(0));
    if (name == "entry") return step.table()[static_cast<std::size_t>(x.at(0))];
    return step.compute(x);
  }

  formulas_read& log_;
};

ff::backend reader_backend(formulas_read& log) {
  return {"reader", [&log] { return std::make_unique<formula_reader>(log); }};
}

/// The quota that a process would find among these files, given as pairs of a name and its contents.
std::size_t quota_among(const std::vector<std::pair<std::string, std::string>>& files) {
  const scratch_folder root;
  for (const auto& [name, contents] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    ff::detail::write_file(root / name, contents);
  }
  return ff::detail::cpu_quota((root / "").string());
}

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

#ifdef __linux__
TEST_CASE("passes of unlike cost keep the same threads") {
  const auto running_threads = [] {
    return std::set<std::filesystem::path>(std::filesystem::directory_iterator{"/proc/self/task"}, {});
  };
  const reference::model mass{"mass"};
  const ff::likelihood like{mass.pdf(), ff::generate(mass.pdf(), {.events = 100'000}), ff::backend{"cpu:32"}};
  CHECK(std::isfinite(like.gradient(like.start()).sum()));
  const auto team = running_threads();
  for (int pair = 0; pair < 3; ++pair) CHECK(std::isfinite(like.nll() + like.gradient(like.start()).sum()));
  CHECK(std::ranges::includes(team, running_threads()));
}
#endif

TEST_CASE("a CPU quota is the smallest of the nested groups, in whole cores") {
  const auto version_2 = [](const char* top, const char* outer, const char* inner) {
    return quota_among({{"proc/self/cgroup", "0::/pod/job:1\n"},
                        {"proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                                "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"},
                        {"sys/fs/cgroup/cpu.max", top},
                        {"sys/fs/cgroup/pod/cpu.max", outer},
                        {"sys/fs/cgroup/pod/job:1/cpu.max", inner},
                        {"sys/fs/cgroup/other/cpu.max", "100000 100000\n"}});
  };
  CHECK(version_2("", "max 100000\n", "400000 100000\n") == 4);
  CHECK(version_2("", "125000 50000\n", "400000 100000\n") == 3);
  CHECK(version_2("1000 100000\n", "max 100000\n", "max 100000\n") == 1);
  CHECK(version_2("5 0", "text", "max 100000\n") == ff::detail::no_quota);

  // A container's mount starts at its own group.
  const auto version_1 = [](const std::string& group, const char* outer, const char* inner) {
    return quota_among({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:" + group + "\n0::/\n"},
                        {"proc/self/mountinfo", "31 22 0:27 / /sets rw - cgroup cgroup rw,cpuset\n"
                                                "32 22 0:28 /box /my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n"},
                        {"my cpu/cpu.cfs_quota_us", outer},
                        {"my cpu/cpu.cfs_period_us", "100000\n"},
                        {"my cpu/job/cpu.cfs_quota_us", inner},
                        {"my cpu/job/cpu.cfs_period_us", "10000\n"}});
  };
  CHECK(version_1("/box", "600000\n", "20000\n") == 6);
  CHECK(version_1("/box/job", "600000\n", "20000\n") == 2);
  CHECK(version_1("/box/job", "600000\n", "-1\n") == 6);
  CHECK(version_1("/box/job", "-1\n", "-1\n") == ff::detail::no_quota);
  CHECK(version_1("/elsewhere", "600000\n", "20000\n") == ff::detail::no_quota);
  CHECK(version_1("/boxes", "600000\n", "20000\n") == ff::detail::no_quota);
  CHECK(version_1("/box/../job", "600000\n", "20000\n") == ff::detail::no_quota);
  CHECK(quota_among({}) == ff::detail::no_quota);
}

#ifdef _OPENMP
TEST_CASE("the default number of threads follows a quota, unless the user has chosen one") {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  const int threads_before = omp_get_max_threads();
  const char* const variable = std::getenv("OMP_NUM_THREADS");
  const std::string variable_before = variable != nullptr ? variable : "";
  const auto cores = static_cast<std::size_t>(omp_get_num_procs());

  unsetenv("OMP_NUM_THREADS");
  omp_set_num_threads(omp_get_num_procs() + 1);
  CHECK(ff::detail::default_threads(1) == cores + 1);
  omp_set_num_threads(omp_get_num_procs());
  CHECK(ff::detail::default_threads(1) == 1);
  CHECK(ff::detail::default_threads(cores + 5) == cores);
  setenv("OMP_NUM_THREADS", std::to_string(cores).c_str(), 1);
  CHECK(ff::detail::default_threads(1) == cores);

  omp_set_num_threads(threads_before);
  variable_before.empty() ? unsetenv("OMP_NUM_THREADS") : setenv("OMP_NUM_THREADS", variable_before.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
}
#endif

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

TEST_CASE("an engine that reads the formula sums weights, far tails and histograms") {
  formulas_read log;
  const ff::observable x{"x", -100, 100};
  const ff::parameter mean{"mean", 0};
  const ff::dataset data = events(x, {-1, 2, 60}).with_weights(numbers{2, -0.5, 3});

  // At 60 both densities underflow, and the wider one is all that counts.
  const auto peaks = ff::mix(0.25, ff::gaussian(x, mean, 1), ff::gaussian(x, mean, 0.5));
  const auto density = [](double at) {
    return 0.25 * normal_density(at, 0, 1) + 0.75 * normal_density(at, 0, 0.5);
  };
  const ff::likelihood tails{peaks, data, reader_backend(log)};
  CHECK_THAT(tails.nll(), close_to(-2 * std::log(density(-1)) + 0.5 * std::log(density(2)) -
                                   3 * (std::log(0.25 / std::sqrt(2 * pi)) - 1800)));
  check_agreement(tails, {peaks, data, ff::backend{"cpu"}});

  // The NLL of one Gaussian is a parabola in its mean: Σ w (x - mean)² / 2σ².
  const ff::likelihood parabola{ff::gaussian(x, mean, 2), data, reader_backend(log)};
  CHECK_THAT(parabola.gradient(numbers{0})(0), close_to(-(-2 - 1 + 180) / 4.0));
  CHECK_THAT(parabola.hessian(numbers{0})(0, 0), close_to((2 - 0.5 + 3) / 4));

  const ff::likelihood bins{ff::histogram(x, {1, 2, 3, 4}), data, reader_backend(log)};
  CHECK_THAT(bins.nll(), close_to(-2 * std::log(0.2 / 50) + 0.5 * std::log(0.3 / 50) - 3 * std::log(0.4 / 50)));

  // Outside engines compare these names, so they may never change.
  for (const char* name : {"coefficient", "column", "constant", "add", "multiply", "select", "exp", "log", "entry"})
    CHECK(log.operations.contains(name));
}

TEST_CASE("an engine that reads the formula serves a simultaneous fit, alone or in a hybrid") {
  formulas_read log;
  const reference::model mass{"mass"};
  const reference::model eta{"etaprime21"};
  const ff::dataset first = ff::generate(mass.pdf(), {.events = 150, .seed = 1});
  const ff::dataset second = ff::generate(eta.pdf(), {.events = 60, .seed = 2});
  const ff::dataset third = ff::generate(mass.pdf(), {.events = 90, .seed = 3});
  const auto sum_on = [&](const ff::backend& runs_on) {
    return ff::likelihood{mass.pdf(), first, runs_on} + ff::likelihood{eta.pdf(), second, runs_on} +
           ff::likelihood{mass.pdf(), third, runs_on};
  };
  const ff::backend cpu{"cpu:1"};
  const ff::likelihood expected = sum_on(cpu);
  check_agreement(sum_on(reader_backend(log)), expected);
  // The reader's range misses the first dataset, and starts and ends within the others.
  check_agreement(sum_on((cpu + reader_backend(log) + cpu).with({.split = {170, 100, 30}})), expected);
}

TEST_CASE("a toy study brings an engine no new formulas after its first toy") {
  const ff::observable x{"x", -10, 10};
  const ff::pdf model = ff::gaussian(x, ff::parameter{"mean", 0}, 1);
  formulas_read log;
  const ff::toy_results study = ff::toy_study(model, {.toys = 8, .events = 50, .runs_on = reader_backend(log)});
  CHECK(study.size() == 8);
  CHECK(log.engines >= 8);
  CHECK(log.formulas.size() <= 3); // the value, the outer product and the Hessian
}

TEST_CASE("a formula outlives its likelihood, and refuses what it cannot compute") {
  formulas_read log;
  const ff::observable x{"x", 0, 4};
  CHECK_THAT(ff::likelihood(ff::histogram(x, {1, 3}), events(x, {1}), reader_backend(log)).nll(),
             close_to(std::log(8.0)));
  REQUIRE(log.formulas.size() == 1);
  const auto step_named = [&](std::string_view name) {
    const auto steps = log.formulas.begin()->second.steps();
    const auto found = std::ranges::find(steps, name, &ff::row_formula::step::operation);
    REQUIRE(found != steps.end());
    return *found;
  };
  CHECK(step_named("entry").table().size() == 2);
  CHECK_THAT(step_named("entry").compute(numbers{1}), close_to(3 * step_named("entry").table()[0]));
  CHECK(step_named("column").table().empty());
  CHECK_REFUSED(usage_error, step_named("column").compute({}), "a column is not computed");
  CHECK_REFUSED(usage_error, step_named("entry").compute(numbers{1, 2}), "'entry' takes 1", "given 2");
}

TEST_CASE("a request refuses a part or a range that it does not have") {
  struct overreaching final : ff::engine {
    void add(const ff::request& work, ff::event_range, std::span<ff::compensated>) override {
      CHECK_REFUSED(usage_error, work.part(1, {0, 2}), "one of 1 parts");
      CHECK_REFUSED(usage_error, work.part(0, {0, 3}), "within 2 events");
      CHECK_REFUSED(usage_error, work.part(0, {2, 1}), "within 2 events");
    }
    [[nodiscard]] std::string describe() const override { return "overreaching"; }
  };
  const ff::observable x{"x", 0, 4};
  const ff::backend idle{"idle", [] { return std::make_unique<overreaching>(); }};
  CHECK(ff::likelihood(ff::gaussian(x, 1, 1), events(x, {1, 2}), idle).nll() == 0);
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

TEST_CASE("only the built-in cpu backend, alone, has a number of threads") {
  CHECK(ff::backend{"cpu"}.cpu_threads() == std::size_t{0});
  CHECK(ff::backend{" CPU:3"}.cpu_threads() == std::size_t{3});
  CHECK(!ff::backend{"cpu:1+cpu:1"}.cpu_threads());
  CHECK(!ff::backend{"reference"}.cpu_threads());
  CHECK(!ff::backend("cpu:2", [] { return std::make_unique<two_halves>(); }).cpu_threads());
}

TEST_CASE("backend texts are checked", "[no-device]") {
  for (const char* text : {"", "gpu", "cpu:", "cpu:0", "cpu:-1", "cpu:2x", "cpu:99999", "cpu+", "reference:1",
                           "opencl:x", "cuda:", "cuda:-1", "hybrid+cpu"})
    CHECK_REFUSED(backend_error, ff::backend{text}, std::string{"'"} + text + "' is not a backend");
  const std::vector<ff::device_info> all = ff::devices();
  CHECK_REFUSED(backend_error, ff::backend{"opencl:99"}, "'opencl:99'",
                all.empty() || all.front().kind != "opencl" ? "is present" : all.front().name);
  CHECK_REFUSED(backend_error, ff::backend{"cuda:99"}, "'cuda:99'",
                all.empty() || all.back().kind != "cuda" ? "NVIDIA's driver" : all.back().name);
  const reference::model mass{"mass"};
  const ff::likelihood like{mass.pdf(), mass.data(), ff::backend{"hybrid"}};
  CHECK_THAT(like.nll(), close_to(mass.expected.at("nll").nominal));
  CHECK(has(like.describe(), std::string{ff::detail::instruction_set()}));
}
