#pragma once

#include <fusefit/sky/observation.hpp>

#include <cstdint>
#include <vector>

namespace fusefit::sky {

/// Which photons simulate draws.
struct simulate_options {
  std::uint64_t seed = 0;    ///< the same seed gives the same photons from the same build
  std::vector<setting> at{}; ///< values other than the declared ones, such as `result.settings()`
};

/// The photons that an instrument would see in a region, within the range of `energy`. Their number is Poisson. The
/// dataset's observables are `energy`, "ra" and "dec".
observation simulate(const std::vector<source>& sources, const observable& energy, const region& circle,
                     const instrument& seen_with, const simulate_options& options = {});

} // namespace fusefit::sky
