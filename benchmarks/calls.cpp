// The cost of one call: the ladder of algorithms, RooFit, and the library on each number of threads.
#include "problems.hpp"

#include <map>

namespace bench {
namespace {

/// Returns the seconds of each column.
std::vector<double> call_row(const std::string& name, std::size_t events, std::size_t threads) {
  const ff::dataset data = events_of(name, events);
  const ff::any_model model = reference::model{name, reference::purpose::call, events}.pdf();
  const problem given = describe(model, data);
  // Ten million events would take the slowest rivals minutes.
  const bool all = events <= 1'000'000;
  std::vector<function> rivals{all ? roofit_call(given, "legacy") : function{}, roofit_call(given, "cpu")};
  for (const rung step : {rung::virtual_calls, rung::scalar_arrays, rung::vector_arrays, rung::blocks})
    rivals.push_back(ladder(given, step));
  const std::size_t ours = rivals.size() + 1;

  const ff::likelihood one{model, data, ff::backend{"direct:1"}};
  std::vector<task> tasks;
  for (const function& rival : rivals) {
    if (rival)
      check_agreement(concat("rival ", tasks.size(), " on ", name), rival(one.start()), one.nll(),
                      1e-10 * std::abs(one.nll()));
    tasks.push_back(calls_of(rival, one.start()));
  }
  tasks.push_back(calls_of(name == "etaprime21" ? yardstick(given) : function{}, one.start()));
  for (std::size_t t = 1; t <= threads; ++t)
    tasks.push_back(calls_of(function_of({model, data, ff::backend{concat("direct:", t)}}), one.start()));

  const std::vector<double> seconds = side_by_side(tasks, events <= 100'000 ? 15 : (all ? 5 : 3));
  std::vector<std::string> cells{concat(events)};
  for (const double time : seconds) cells.push_back(per_event(time, events));
  cells.push_back(cell(seconds[1] / seconds[ours]));
  cells.push_back(cell(seconds[ours] / seconds.back()));
  row(cells);
  return seconds;
}

/// Charts RooFit's two columns and the library's, from a row of times for each number of events.
void save_chart(const std::string& name, const std::vector<std::string>& heads,
                const std::map<std::size_t, std::vector<double>>& rows) {
  using ff::detail::series;
  ff::detail::chart shown{"One call of " + name,
                          {.label = "Events", .logarithmic = true},
                          {.label = "ns per event", .logarithmic = true}};
  for (std::size_t column = 0; column < rows.begin()->second.size(); ++column) {
    series curve{heads[1 + column], series::style::line, 1 + shown.layers.size()};
    for (const auto& [events, seconds] : rows)
      if (const auto count = static_cast<double>(events); std::isfinite(seconds[column]))
        curve.marks.push_back({count, 1e9 * seconds[column] / count});
    if (curve.name.starts_with("RooFit") || curve.name.starts_with("fusefit")) shown.layers.push_back(curve);
  }
  ff::figure{shown}.save(BENCH_DIR "/" + name + ".svg");
}

} // namespace

void calls() {
  const std::size_t threads = ff::detail::thread_count(0);
  std::vector<std::string> heads{"events",         "RooFit legacy", "RooFit cpu",          "virtual calls",
                                 "array per node", "vectorised",    "propagation, blocks", "hand-fused"};
  for (std::size_t t = 1; t <= threads; ++t) heads.push_back(concat("fusefit direct:", t));
  heads.emplace_back("RooFit cpu / direct:1");
  heads.push_back(concat("direct:1 / direct:", threads));
  for (const std::string& name : reference::names) {
    table(name + ", ns per event", heads);
    std::map<std::size_t, std::vector<double>> rows;
    for (std::size_t events = 1000; events <= 10'000'000; events *= 10)
      rows[events] = call_row(name, events, threads);
    save_chart(name, heads, rows);
  }
}

} // namespace bench
