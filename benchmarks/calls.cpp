// The cost of one call: the ladder of algorithms, RooFit, and the library on each number of threads.
#include "problems.hpp"

namespace bench {
namespace {

void call_row(const std::string& name, std::size_t events, std::size_t threads) {
  const ff::dataset data = events_of(name, events);
  const ff::any_model model = reference::model{name, reference::purpose::call, events}.pdf();
  const problem given = describe(model, data);
  // Ten million events would take the slowest rivals minutes.
  const bool all = events <= 1'000'000;
  std::vector<function> rivals{all ? roofit_call(given, "legacy") : function{}, roofit_call(given, "cpu")};
  for (const rung step : {rung::virtual_calls, rung::scalar_arrays, rung::vector_arrays, rung::blocks})
    rivals.push_back(ladder(given, step));
  const std::size_t ours = rivals.size() + 1;

  const ff::likelihood one{model, data, ff::backend{"cpu:1"}};
  std::vector<task> tasks;
  for (const function& rival : rivals) {
    if (rival)
      check_agreement(concat("rival ", tasks.size(), " on ", name), rival(one.start()), one.nll(),
                      1e-10 * std::abs(one.nll()));
    tasks.push_back(calls_of(rival, one.start()));
  }
  tasks.push_back(calls_of(name == "etaprime21" ? yardstick(given) : function{}, one.start()));
  for (std::size_t t = 1; t <= threads; ++t)
    tasks.push_back(calls_of(function_of({model, data, ff::backend{concat("cpu:", t)}}), one.start()));

  const std::vector<double> seconds = side_by_side(tasks, events <= 100'000 ? 15 : (all ? 5 : 3));
  std::vector<std::string> cells{concat(events)};
  for (const double time : seconds) cells.push_back(per_event(time, events));
  cells.push_back(cell(seconds[1] / seconds[ours]));
  cells.push_back(cell(seconds[ours] / seconds.back()));
  row(cells);
}

} // namespace

void calls() {
  const std::size_t threads = ff::detail::thread_count(0);
  std::vector<std::string> heads{"events",         "RooFit legacy", "RooFit cpu",          "virtual calls",
                                 "array per node", "vectorised",    "propagation, blocks", "hand-fused"};
  for (std::size_t t = 1; t <= threads; ++t) heads.push_back(concat("fusefit cpu:", t));
  heads.emplace_back("RooFit cpu / cpu:1");
  heads.push_back(concat("cpu:1 / cpu:", threads));
  for (const std::string& name : reference::names) {
    table(name + ", ns per event", heads);
    for (std::size_t events = 1000; events <= 10'000'000; events *= 10) call_row(name, events, threads);
  }
}

} // namespace bench
