#pragma once

#include <fusefit/sky/observation.hpp>

#include <cstdint>
#include <vector>

namespace fusefit::sky {

struct simulate_options {
  std::uint64_t seed = 0;
  std::vector<setting> at{}; ///< values other than the declared ones, such as `result.settings()`
};

/// The photons that an instrument would see in a region.
observation simulate(const std::vector<source>& sources, const observable& energy, const region& circle,
                     const instrument& seen_with, const simulate_options& options = {});

} // namespace fusefit::sky
