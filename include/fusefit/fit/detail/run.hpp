// A fit from start to verdict.
#pragma once

#include <fusefit/fit/detail/restarts.hpp>
#include <fusefit/fit/detail/verdict.hpp>

namespace fusefit::detail {

/// Also where there are no events: a study counts an empty toy as a failure, and goes on.
inline fit_result fit_as_it_is(likelihood like, const fit_options& options) {
  for (const auto& [target, value] : options.start)
    if (like.settings().is_free(like.state().parts.parameters.place_of(target))) like.set(target, value);
  for (const auto& [target, value] : options.fixed) like.fix(target, value);
  const minimum found = lowest_minimum(like, options);
  return verdict{like, found, options.errors}.result();
}

} // namespace fusefit::detail
