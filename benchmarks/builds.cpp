// Compilers and instruction sets, side by side in one process: each is a shared library made from one_build.cpp.
#include "problems.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <map>

namespace bench {

void builds() {
  constexpr std::size_t events = 100'000;
  using loader = void (*)(const std::string&, std::size_t, std::vector<task>&);
  std::map<std::string, loader> found;
  for (const auto& file : std::filesystem::directory_iterator{BENCH_DIR "/builds"}) {
    void* const library = dlopen(file.path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw std::runtime_error("cannot load " + file.path().string());
    found[file.path().stem()] = reinterpret_cast<loader>(dlsym(library, "add_tasks"));
  }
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
