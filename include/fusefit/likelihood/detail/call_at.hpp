// How the rest of the library reaches a likelihood's shared state: locked, and set to a point.
#pragma once

#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/likelihood/detail/state.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <concepts>
#include <cstddef>
#include <mutex>
#include <span>

namespace fusefit::detail {

/// Refuses `values` unless it has a number for each free parameter.
inline void check_size(const likelihood& like, std::span<const double> values, const char* what) {
  if (values.size() != like.parameters().size())
    throw usage_error(concat(what, " has ", values.size(), " values, but there are ", like.parameters().size(),
                             " free parameters: ", quoted_names(like.parameters())));
}

/// Calls `use` with the shared state locked and set to `x`.
template <std::invocable<likelihood_state&> Use>
auto call_at(const likelihood& like, std::span<const double> x, Use use) {
  check_size(like, x, "the point");
  allow_interruption();
  likelihood_state& shared = like.state();
  const std::scoped_lock lock{shared.mutex};
  shared.take_settings(like.settings());
  for (std::size_t i = 0; i < x.size(); ++i) shared.point[like.settings().free[i]] = x[i];
  return use(shared);
}

} // namespace fusefit::detail
