#pragma once

#include <fusefit/sky/observation.hpp>

#include <cstdint>
#include <vector>

namespace fusefit::sky {

/// The photons that an instrument would see in a region, with the sources' parameters at their declared values.
observation simulate(const std::vector<source>& sources, const observable& energy, const region& circle,
                     const instrument& seen_with, std::uint64_t seed);

} // namespace fusefit::sky
