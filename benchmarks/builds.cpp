// Compilers, instruction sets and releases, side by side in one process: each is a shared library made from
// one_build.cpp.
#include "named_models.hpp"
#include "problems.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <map>

namespace bench {
namespace {

using loader = void (*)(const trial&, std::vector<task>&);

/// The `add_tasks` of each library in a folder, by the file's name.
std::map<std::string, loader> libraries_in(const std::filesystem::path& folder) {
  std::map<std::string, loader> found;
  for (const auto& file : std::filesystem::directory_iterator{folder}) {
    void* const library = dlopen(file.path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error("cannot load " + file.path().string());
    found[file.path().stem()] = reinterpret_cast<loader>(dlsym(library, "add_tasks"));
  }
  return found;
}

trial trial_of(const std::string& name, const ff::dataset& data, const std::string& backend) {
  trial made{name, {}, backend};
  for (const ff::observable& x : data.observables()) made.columns.emplace_back(data[x].begin(), data[x].end());
  return made;
}

/// The times of a task of the last release over ours, with and without the shortcuts.
void release_row(const std::map<std::string, loader>& libraries, const std::string& name, std::size_t events) {
  const ff::any_model model = model_named(name, reference::purpose::call, events);
  trial given = trial_of(name, ff::generate(model, {.events = events, .seed = 1}), "");
  std::vector<task> tasks;
  for (const auto& [version, backend] :
       {std::pair{"released", "cpu:1"}, {"present", "cpu:1"}, {"present", "direct:1"}}) {
    given.backend = backend;
    libraries.at(version)(given, tasks);
  }
  // The machine's speed drifts, so each round gives its own ratios.
  std::vector<std::vector<double>> ratios(tasks.size() - task_kinds);
  std::array<std::vector<double>, 2> ours;
  for (std::size_t round = 0; round < (events > 1'000'000 ? 3 : (events > 100'000 ? 9 : 31)); ++round) {
    const std::vector<double> seconds = side_by_side(tasks, 1);
    for (std::size_t i = 0; i < ratios.size(); ++i)
      ratios[i].push_back(seconds[i % task_kinds] / seconds[task_kinds + i]);
    for (const std::size_t kind : {a_call, a_fit}) ours[kind].push_back(1e3 * seconds[task_kinds + kind]);
  }
  const auto ratio = [&](std::size_t i) { return cell(median(ratios[i])); };
  row({name, concat(events), ratio(a_call), ratio(a_fit), ratio(a_first_call), ratio(task_kinds + a_call),
       ratio(task_kinds + a_fit), cell(median(ours[a_call])), cell(median(ours[a_fit]))});
}

} // namespace

void release() {
  const std::map<std::string, loader> found = libraries_in(BENCH_DIR "/release");
  table("Times faster than the last release, one thread",
        {"model", "events", "call", "fit", "first call", "direct: call", "direct: fit", "call, ms", "fit, ms"});
  for (const std::string& name : reference::names)
    for (const std::size_t events : {1000U, 100'000U, name == "mass" ? 10'000'000U : 1'000'000U})
      release_row(found, name, events);
  for (const std::size_t events : {10'000'000U, 100'000U})
    for (const std::string& name : line_models::names()) release_row(found, name, events);
}

void builds() {
  constexpr std::size_t events = 100'000;
  const std::map<std::string, loader> found = libraries_in(BENCH_DIR "/builds");
  std::vector<std::string> heads{"work", "RooFit cpu"};
  for (const auto& build : found) heads.push_back(build.first);
  table("100,000 events, one thread", heads);
  for (const std::string& name : reference::names) {
    const ff::dataset data = events_of(name, events);
    const ff::any_model model = reference::model{name, reference::purpose::call, events}.pdf();
    const trial given = trial_of(name, data, "direct:1");
    std::vector<task> tasks(task_kinds);
    tasks[a_call] = calls_of(roofit_call(describe(model, data), "cpu"), ff::likelihood{model, data}.start());
    for (const auto& build : found) build.second(given, tasks);
    const std::vector<double> seconds = side_by_side(tasks, 15);
    std::vector<std::string> calls{name + ": a call, ns per event"};
    std::vector<std::string> fits{name + ": a fit, ms"};
    for (std::size_t i = 0; i < seconds.size(); i += task_kinds) {
      calls.push_back(per_event(seconds[i + a_call], events));
      fits.push_back(cell(1e3 * seconds[i + a_fit]));
    }
    row(calls);
    row(fits);
  }
}

} // namespace bench
