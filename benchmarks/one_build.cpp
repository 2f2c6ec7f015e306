// The library as one compiler and one set of flags make it. scripts/bench builds this into shared libraries.
#include "tasks.hpp"

/// Adds a call and a fit of a reference model on one thread.
extern "C" [[gnu::visibility("default")]] void add_tasks(const std::string& name, std::size_t events,
                                                         std::vector<bench::task>& tasks) {
  using namespace bench;
  const ff::dataset data = events_of(name, events);
  const ff::backend one{"cpu:1"};
  const ff::likelihood like{reference::model{name, reference::purpose::call, events}.pdf(), data, one};
  tasks.push_back(calls_of(function_of(like), like.start()));
  tasks.emplace_back([=, model = reference::model{name, reference::purpose::fit, events}.pdf()] {
    if (!ff::fit({model, data, one}).valid()) throw std::runtime_error("a timed fit is not valid");
  });
}
