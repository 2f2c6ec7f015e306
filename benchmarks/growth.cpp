// How time and memory grow with the size of a likelihood.
#include "problems.hpp"
#include "support/sized_models.hpp"

#include <Eigen/Cholesky>

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

namespace bench {
namespace {

struct cost {
  double seconds = 0;
  double mebibytes = 0;
};

/// Runs `work` in a child process, which gives it a peak of memory of its own. A `warm_up` loads the code first.
cost cost_in_child(const task& warm_up, const task& work) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
  cost spent;
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot start a process");
  if (child == 0) {
    warm_up();
    const double baseline = peak_mebibytes();
    spent.seconds = seconds_for(work);
    spent.mebibytes = peak_mebibytes() - baseline;
    std::_Exit(write(ends[1], &spent, sizeof spent) == sizeof spent ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &spent, sizeof spent) == sizeof spent;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (!answered) throw std::runtime_error("a case has failed");
  return spent;
}

using sized_task = std::function<void(std::size_t)>;

struct trial {
  sized_task work;
  std::size_t size = 0;
};

/// The cost of each trial's median run. They take turns, so a drift in the machine's speed meets both.
std::array<cost, 2> costs_of(const std::array<trial, 2>& trials) {
  constexpr std::size_t rounds = 11;
  std::array<std::vector<cost>, 2> runs;
  for (std::size_t round = 0; round < rounds; ++round)
    for (std::size_t t = 0; t < trials.size(); ++t)
      runs[t].push_back(cost_in_child([&] { trials[t].work(3); }, [&] { trials[t].work(trials[t].size); }));
  for (auto& costs : runs) std::ranges::sort(costs, {}, &cost::seconds);
  return {runs[0][rounds / 2], runs[1][rounds / 2]};
}

void demand_finite(double x) {
  if (!std::isfinite(x)) throw std::runtime_error("a timed call was not finite");
}

void first_calls(const ff::likelihood& like) { demand_finite(like.nll() + like.gradient(like.start())(0)); }
void first_hessian(const ff::likelihood& like) { demand_finite(like.hessian(like.start())(0, 0)); }

void growth_row(const std::string& name, const sized_task& work) {
  const auto [small, big] = costs_of({{{work, 1000}, {work, 10'000}}});
  row({name, cell(1e3 * small.seconds), cell(1e3 * big.seconds), cell(big.seconds / small.seconds),
       cell(small.mebibytes), cell(big.mebibytes), cell(big.mebibytes / small.mebibytes)});
}

void linear_growth() {
  constexpr std::size_t events = 100;
  table("Building, then the first NLL and gradient. The target is at most 15 times the cost for 10 times the size",
        {"what grows", "1,000: ms", "10,000: ms", "ratio", "1,000: MiB", "10,000: MiB", "ratio"});
  growth_row("channels, by `+=`", [](std::size_t n) { first_calls(sized::channels(n)); });
  growth_row("constraints, by `+=`", [](std::size_t n) { first_calls(sized::constraints(n)); });
  growth_row("terms of one `ff::sum`", [](std::size_t n) { first_calls(sized::one_sum(n, events)); });
  growth_row("`model = model + n * shape`", [](std::size_t n) { first_calls(sized::growing_sum(n, events)); });
  growth_row("`mix`, nested", [](std::size_t n) { first_calls(sized::nested_mix(n, events)); });
  growth_row("`e = e + p`", [](std::size_t n) { first_calls(sized::long_formula(n)); });
  const auto file = std::filesystem::temp_directory_path() / concat("fusefit-columns-", getpid(), ".csv");
  growth_row("CSV columns", [&](std::size_t n) {
    sized::write_columns(file, n);
    first_calls(sized::read_columns(file, n));
  });
  std::filesystem::remove(file);
}

void algebra_row(const std::string& name, std::size_t n, const sized_task& ours, const std::string& algebra,
                 const sized_task& eigens) {
  const auto [own, bare] = costs_of({{{ours, n}, {eigens, n}}});
  row({name, cell(1e3 * own.seconds), cell(own.mebibytes), algebra, cell(1e3 * bare.seconds),
       cell(bare.mebibytes)});
}

void dense_algebra() {
  constexpr std::size_t events = 1000;
  table("Building, then the first Hessian; and Eigen's cost for the dense algebra alone",
        {"likelihood", "ms", "MiB", "algebra", "ms", "MiB"});
  algebra_row(
      "a correlated constraint on 300 parameters", 300,
      [](std::size_t n) {
        std::vector<ff::expression> known;
        for (std::size_t i = 0; i < n; ++i) known.push_back(sized::amount(i));
        first_hessian(ff::constraint{known, std::vector(n, 2.0), sized::chained_covariance(n, 0.6)});
      },
      "inverting the covariance",
      [](std::size_t n) {
        const Eigen::MatrixXd covariance = sized::chained_covariance(n, 0.6);
        const Eigen::MatrixXd inverse =
            covariance.llt().solve(Eigen::MatrixXd::Identity(covariance.rows(), covariance.cols()));
        demand_finite(inverse.sum());
      });
  algebra_row(
      "2,000 channels", 2000, [](std::size_t n) { first_hessian(sized::channels(n)); }, "filling the matrix",
      [](std::size_t n) {
        const auto size = static_cast<Eigen::Index>(n);
        const Eigen::MatrixXd hessian = Eigen::MatrixXd::Identity(size, size);
        demand_finite(hessian.sum());
      });
  algebra_row(
      "one sum of 2,000 yields, 1,000 events", 2000,
      [](std::size_t n) { first_hessian(sized::one_sum(n, events)); }, "the scores' outer product",
      [](std::size_t n) {
        const Eigen::MatrixXd scores = Eigen::MatrixXd::Constant(static_cast<Eigen::Index>(n), events, 0.5);
        Eigen::MatrixXd outer = Eigen::MatrixXd::Zero(scores.rows(), scores.rows());
        outer.selfadjointView<Eigen::Lower>().rankUpdate(scores);
        demand_finite(outer.sum());
      });
}

} // namespace

void growth() {
  std::cout << std::flush;
  linear_growth();
  dense_algebra();
}

} // namespace bench
