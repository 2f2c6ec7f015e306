// Opt-in: likelihoods and toy studies over MPI. Every function here, and every call of a likelihood that it
// makes, is collective: all ranks make it, in the same order.
#pragma once

#include <fusefit/cluster/detail/ranks.hpp>
#include <fusefit/fusefit.hpp>
#include <fusefit/toys/detail/toy_ledger.hpp>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit::mpi {

/// Starts MPI, unless the program has, and ends it. A rank that leaves while others wait for it then ends the job.
class environment {
public:
  /// Every rank makes one, before its first use of MPI. Only the thread that made it may call MPI.
  environment() {
    int started = 0;
    MPI_Initialized(&started);
    int provided = 0;
    owns_ = started == 0 && MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided) == MPI_SUCCESS;
    if (owns_) MPI_Comm_dup(MPI_COMM_WORLD, &detail::knocks.emplace());
  }

  environment(const environment&) = delete;
  environment(environment&&) = delete;
  environment& operator=(const environment&) = delete;
  environment& operator=(environment&&) = delete;

  /// Ends MPI if it started it. While an exception unwinds, that waits until the program exits.
  ~environment() {
    if (!owns_) return;
    // An exception has yet to reach the handler that tells its cause, so MPI ends only when the program does.
    const bool failed = std::uncaught_exceptions() > 0;
    if (!failed || std::atexit([] { detail::depart(true); }) != 0) detail::depart(failed);
  }

private:
  bool owns_ = false;
};

/// This process's number, from 0.
inline std::size_t rank(MPI_Comm comm = MPI_COMM_WORLD) { return detail::communicator{comm}.rank(); }
/// The number of ranks.
inline std::size_t size(MPI_Comm comm = MPI_COMM_WORLD) { return detail::communicator{comm}.size(); }

/// This rank's even share of a number of events.
inline event_range share(std::size_t events, MPI_Comm comm = MPI_COMM_WORLD) {
  return detail::even_share(detail::communicator{comm}, events);
}

/// Does `work` on every rank. If it throws on any, that error is thrown on all, so that none is left waiting.
template <std::invocable Work>
std::invoke_result_t<Work> together(Work work, MPI_Comm comm = MPI_COMM_WORLD) {
  using result = std::invoke_result_t<Work>;
  const detail::communicator ranks{comm};
  if constexpr (std::is_void_v<result>) {
    ranks.together(std::move(work));
  } else {
    std::optional<result> made;
    ranks.together([&] { made.emplace(work()); });
    return std::move(made).value(); // NOLINT(bugprone-unchecked-optional-access)
  }
}

/// For `search_options::ranks`, which deals the toys of a significance, a limit or an interval out to the ranks.
/// Rank 0 keeps the checkpoint and draws the bars.
inline process_team ranks(MPI_Comm comm = MPI_COMM_WORLD) {
  return std::make_shared<const detail::mpi_team>(detail::communicator{comm});
}

/// One likelihood from each rank's likelihood of its own events, which may be none. Yields, constraints and
/// histograms count once, so add them first. Throws on all ranks if their models or parameters differ.
inline likelihood join(const likelihood& own, MPI_Comm comm = MPI_COMM_WORLD) {
  const detail::communicator ranks{comm};
  if (own.state().others) throw usage_error("this likelihood is spread over the ranks already");
  ranks.demand_same(detail::parameters_text(own), "its parameters");
  ranks.demand_same(detail::formulas_text(own.state().parts), "its model");

  detail::likelihood_parts parts = own.state().parts;
  if (ranks.rank() != 0) detail::leave_bins_to_first(parts);
  likelihood whole{std::move(parts), own.settings()};
  detail::likelihood_state& state = whole.state();
  state.others = std::make_shared<detail::mpi_peers>(ranks);
  state.take_settings(whole.settings());
  together([&] { state.calls(); }, comm);
  std::vector<double> counts; // doubles are exact up to 9e15 events
  ranks.gather(std::vector{static_cast<double>(whole.events()), static_cast<double>(whole.dropped()),
                           whole.weighted() ? 1.0 : 0.0, state.events.nll_unit},
               counts);
  state.events = {};
  for (std::size_t i = 0; i < counts.size(); i += 4) {
    state.events.kept += static_cast<std::size_t>(counts[i]);
    state.events.dropped += static_cast<std::size_t>(counts[i + 1]);
    state.events.weighted |= counts[i + 2] != 0;
    state.events.nll_unit = std::min(state.events.nll_unit, counts[i + 3]);
  }
  return whole;
}

/// The same from a function that makes this rank's likelihood, and may fail, say on a bad file.
template <std::invocable Make>
likelihood join(Make make, MPI_Comm comm = MPI_COMM_WORLD) {
  return join(likelihood{together(std::move(make), comm)}, comm);
}

/// `ff::toy_study` with the toys dealt out to the ranks. All get the same results as one process would.
/// Rank 0 keeps the checkpoint and draws the bar; the ranks report to it about once a second.
inline toy_results toy_study(const any_model& model, const toy_options& options = {},
                             MPI_Comm comm = MPI_COMM_WORLD) {
  const detail::communicator ranks{comm};
  const auto runner = together([&] { return std::make_unique<detail::toy_runner>(model, options); }, comm);
  const detail::study_identity identity = together([&] { return runner->identity(); }, comm);
  const std::string first_header =
      ranks.gather(together([&] { return ranks.rank() == 0 ? detail::header_of(identity) : ""; }, comm)).front();
  const bool same =
      together([&] { return detail::describes(detail::split_at(first_header, '\n'), identity); }, comm);
  ranks.demand_same(detail::concat(options.toys, " toys of seed ", identity.seed,
                                   same ? "" : " of another model or other options"),
                    "its study");
  detail::toy_ledger ledger =
      together([&] { return detail::toy_ledger{*runner, options, ranks.rank() == 0}; }, comm);

  const auto exchange = [&](const std::string& own_lines) {
    const std::vector<std::string> all = ranks.gather(own_lines);
    together(
        [&] {
          for (const std::string& lines : all)
            for (const std::string_view line : detail::split_at(lines, '\n'))
              if (auto toy = detail::parse_toy(line, identity.parameters); toy && !ledger.has(toy->number))
                ledger.add(*std::move(toy));
        },
        comm);
  };
  std::string saved;
  for (std::size_t k = 0; k < options.toys; ++k) saved += ledger.has(k) ? detail::toy_line(ledger.toys()[k]) : "";
  exchange(saved);

  for (auto missing = ledger.missing(); !missing.empty(); missing = ledger.missing()) {
    std::vector<std::size_t> own;
    for (std::size_t i = ranks.rank(); i < missing.size(); i += ranks.size()) own.push_back(missing[i]);
    std::string lines;
    together(
        [&] {
          const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{1};
          for (std::size_t first = 0; first < own.size() && std::chrono::steady_clock::now() < deadline;
               first += runner->threads())
            runner->run_all(std::span{own}.subspan(first, std::min(runner->threads(), own.size() - first)),
                            [&](const toy_record& toy) { lines += detail::toy_line(toy); });
        },
        comm);
    exchange(lines);
  }
  return runner->results(ledger.toys());
}

} // namespace fusefit::mpi
