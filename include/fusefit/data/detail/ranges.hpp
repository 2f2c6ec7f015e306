#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/detail/tree.hpp>

namespace fusefit::detail {

/// A model is normalised over its observables' ranges, so the events must have been kept in just those.
inline void check_ranges(const model_node& model, const dataset& data) {
  for (const observable& x : model.observables()) (void)data[x];
  for (const observable& x : model.over)
    if (const observable& kept = data.observables()[data.table().place(x)]; kept != x)
      throw data_error(ranges_differ(x, kept, "dataset"));
}

} // namespace fusefit::detail
