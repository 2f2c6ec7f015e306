#pragma once

#include <fusefit/sky/exposure.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {
struct source_motion;
} // namespace fusefit::detail

namespace fusefit::sky {

/// One photon's response to a source: exposure times point-spread function.
struct response {
  std::size_t photon = 0; ///< its row in the dataset, from 0
  double value = 0;       ///< finite, and 0 or more
};

/// A source as the likelihood sees it.
struct component {
  std::string name;                ///< no two sources of a likelihood may share one
  sky::spectrum spectrum;          ///< what the responses are multiplied by
  std::vector<response> responses; ///< photons that are not listed have none
  expression predicted;            ///< its number of photons
  interval band;                   ///< of that number, which must be the range of the photons' energies
  /// @private
  std::shared_ptr<const detail::source_motion> motion{};
};

/// A source from the user's own responses. Its predicted count is ∫ dN/dE exposure dE over the band.
component make_component(std::string name, const spectrum& flux, std::vector<response> responses,
                         const exposure& exposed, interval band);

/// The same, from a response for every photon.
component make_component(std::string name, const spectrum& flux, std::span<const double> responses,
                         const exposure& exposed, interval band);

} // namespace fusefit::sky
