#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace fusefit {

/// How many events to draw, and at which values of the parameters.
struct generate_options {
  std::optional<std::size_t> events{}; ///< if empty, Poisson about the total yield
  std::uint64_t seed = 0;              ///< the same seed gives the same events from the same build
  std::vector<setting> at{};           ///< values other than the declared ones, such as `result.settings()`
  /// Values for the observables that the model is conditional on: each in turn if there are as many events as it
  /// has, else drawn from it at random.
  std::optional<dataset> conditions{};
};

/// Draws events from the model within its observables' windows. It accepts and rejects under a proved bound, so
/// they follow the density exactly.
dataset generate(const any_model& model, const generate_options& options = {});

} // namespace fusefit
