// The library as one compiler and one set of flags make it. scripts/bench builds this into shared libraries.
#include "named_models.hpp"

/// Adds a task of each kind. The trial must outlive them.
extern "C" [[gnu::visibility("default")]] void add_tasks(const bench::trial& given,
                                                         std::vector<bench::task>& tasks) {
  using namespace bench;
  const std::size_t events = given.columns.front().size();
  const ff::any_model called = model_named(given.model, reference::purpose::call, events);
  std::vector<ff::column> columns;
  for (const ff::observable& x : called.observables()) columns.emplace_back(x, given.columns[columns.size()]);
  const ff::dataset data = ff::dataset::view(columns);
  const ff::backend runs_on{given.backend};
  const ff::likelihood like{called, data, runs_on};
  tasks.push_back(calls_of(function_of(like), like.start()));
  tasks.emplace_back([=, model = model_named(given.model, reference::purpose::fit, events)] {
    if (!ff::fit({model, data, runs_on}).valid()) throw std::runtime_error("a timed fit is not valid");
  });
  tasks.emplace_back([=] { calls_of(function_of({called, data, runs_on}), like.start()); });
}
