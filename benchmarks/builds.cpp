// Compilers, instruction sets and releases, side by side in one process: each is a shared library made from
// one_build.cpp.
#include "problems.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <map>

namespace bench {
namespace {

using loader = void (*)(const std::string&, std::size_t, std::vector<task>&);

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

} // namespace

void release() {
  const std::map<std::string, loader> found = libraries_in(BENCH_DIR "/release");
  table("Time over that of the last release, one thread", {"model", "events", "a call", "a fit"});
  for (const std::string& name : reference::names)
    for (const std::size_t events : {1000U, 10'000U, 100'000U}) {
      std::vector<task> tasks;
      for (const char* version : {"present", "released"}) found.at(version)(name, events, tasks);
      // The machine's speed drifts by more than the difference, so each round gives its own ratios.
      std::vector<double> calls;
      std::vector<double> fits;
      for (int round = 0; round < 61; ++round) {
        const std::vector<double> seconds = side_by_side(tasks, 1);
        calls.push_back(seconds[0] / seconds[2]);
        fits.push_back(seconds[1] / seconds[3]);
      }
      row({name, concat(events), cell(median(calls)), cell(median(fits))});
    }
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
    std::vector<task> tasks{
        calls_of(roofit_call(describe(model, data), "cpu"), ff::likelihood{model, data}.start()), {}};
    for (const auto& build : found) build.second(name, events, tasks);
    const std::vector<double> seconds = side_by_side(tasks, 15);
    std::vector<std::string> calls{name + ": a call, ns per event"};
    std::vector<std::string> fits{name + ": a fit, ms"};
    for (std::size_t i = 0; i < seconds.size(); i += 2) {
      calls.push_back(per_event(seconds[i], events));
      fits.push_back(cell(1e3 * seconds[i + 1]));
    }
    row(calls);
    row(fits);
  }
}

} // namespace bench
