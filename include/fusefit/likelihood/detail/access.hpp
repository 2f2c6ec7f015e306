// The inside of a likelihood, for the rest of the library.
#pragma once

#include <fusefit/likelihood/detail/state.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <concepts>
#include <cstddef>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct likelihood_access {
  static likelihood make(likelihood_parts parts) { return likelihood{std::move(parts)}; }
  static likelihood_state& state(const likelihood& like) { return *like.state_; }
  static const std::vector<double>& values(const likelihood& like) { return like.values_; }
  static const std::vector<std::size_t>& free(const likelihood& like) { return like.free_; }

  /// The same likelihood and settings, sharing nothing that a call changes.
  static likelihood clone(const likelihood& like) {
    likelihood copy{like.state_->parts};
    copy.adopt_changes(like);
    return copy;
  }

  static void check_size(const likelihood& like, std::span<const double> values, const char* what) {
    if (values.size() != like.free_.size())
      throw usage_error(concat(what, " has ", values.size(), " values, but there are ", like.free_.size(),
                               " free parameters: ", quoted_names(like.parameters())));
  }

  /// Calls `use` with the shared state locked and set to `x`.
  template <std::invocable<likelihood_state&> Use>
  static auto at(const likelihood& like, std::span<const double> x, Use use) {
    check_size(like, x, "the point");
    likelihood_state& shared = *like.state_;
    const std::scoped_lock lock{shared.mutex};
    shared.point = like.values_;
    for (std::size_t i = 0; i < x.size(); ++i) shared.point[like.free_[i]] = x[i];
    return use(shared);
  }
};

} // namespace fusefit::detail
