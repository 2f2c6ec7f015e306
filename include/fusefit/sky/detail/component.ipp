#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/component.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::sky {

FUSEFIT_INLINE component make_component(std::string name, const spectrum& flux, std::vector<response> responses,
                                        const exposure& exposed, interval band) {
  const detail::weighting weight{band, exposed.energies(), exposed};
  return {std::move(name), flux, std::move(responses), flux.formula().integral(weight), band};
}

FUSEFIT_INLINE component make_component(std::string name, const spectrum& flux, std::span<const double> responses,
                                        const exposure& exposed, interval band) {
  std::vector<response> sparse;
  for (std::size_t photon = 0; photon < responses.size(); ++photon)
    if (responses[photon] != 0) sparse.push_back({photon, responses[photon]});
  return make_component(std::move(name), flux, std::move(sparse), exposed, band);
}

} // namespace fusefit::sky
