#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/detail/tree.hpp>

namespace fusefit::detail {

/// A category of a model must have each state that the events can be in, under the same label.
inline void check_states(const std::vector<observable>& observables, const dataset& data) {
  for (const observable& x : only_categories(observables)) {
    const observable& kept = data.observables()[data.table().place(x)];
    for (const interval state : kept.windows())
      if (!is_within(state, x) || find_state(x, state.lo)->label != find_state(kept, state.lo)->label)
        throw data_error(ranges_differ(x, kept, "dataset"));
  }
}

/// A model is normalised over its observables' ranges, so the events must have been kept in just those.
inline void check_ranges(const model_node& model, const dataset& data) {
  for (const observable& x : model.observables()) (void)data[x];
  check_states(model.observables(), data);
  for (const observable& x : model.over)
    if (const observable& kept = data.observables()[data.table().place(x)]; kept != x)
      throw data_error(ranges_differ(x, kept, "dataset"));
}

} // namespace fusefit::detail
