#pragma once

#include <fusefit/sky/exposure.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::sky {

/// One photon's response to a source: exposure times point-spread function.
struct response {
  std::size_t photon = 0;
  double value = 0;
};

/// A source as the likelihood sees it.
struct component {
  std::string name;
  sky::spectrum spectrum;
  std::vector<response> responses; ///< photons that are not listed have none
  expression predicted;            ///< its number of photons
  interval band;                   ///< of that number, which must be the range of the photons' energies
};

/// A source from the user's own responses. Its predicted count is ∫ dN/dE exposure dE over the band.
inline component make_component(std::string name, const spectrum& flux, std::vector<response> responses,
                                const exposure& exposed, interval band) {
  const detail::energy_weight weight{band, exposed.energies(), exposed};
  return {std::move(name), flux, std::move(responses), detail::spectrum_access::integral(flux, weight), band};
}

/// The same, from a response for every photon.
inline component make_component(std::string name, const spectrum& flux, std::span<const double> responses,
                                const exposure& exposed, interval band) {
  std::vector<response> sparse;
  for (std::size_t photon = 0; photon < responses.size(); ++photon)
    if (responses[photon] != 0) sparse.push_back({photon, responses[photon]});
  return make_component(std::move(name), flux, std::move(sparse), exposed, band);
}

} // namespace fusefit::sky
