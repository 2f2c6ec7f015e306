// A simulated gamma-ray field of any size, for tests and benchmarks.
#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/fusefit.hpp>
#include <fusefit/sky/detail/sphere.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace reference {

namespace ff = fusefit;

/// Power-law sources over a background, one to every 12 square degrees, across right ascension 0. Fluxes are
/// photon counts, since the exposure is 1. The background has a fifth of the photons.
struct sky_field {
  ff::observable energy{"energy", 1, 1000};
  ff::sky::instrument instrument{
      ff::sky::psf::king({.sigma = 0.2, .gamma = 2.5, .reach = 2, .slope = 0.5, .floor = 0.05}),
      ff::sky::exposure{1.0}};
  ff::sky::region region;
  std::vector<ff::sky::source> sources;
  std::vector<ff::parameter> truths; ///< a flux and an index for each source; the background's last

  /// `count` includes the background.
  sky_field(std::size_t count, double photons) : region{{1, 30}, 2 + 2 * std::sqrt(static_cast<double>(count))} {
    ff::detail::random_stream random{11, 0};
    for (std::size_t s = 0; s < count; ++s) {
      const bool last = s + 1 == count;
      const std::string name = last ? "background" : ff::detail::concat("source", s);
      const double flux = photons * (last ? 0.2 : 0.8 * (0.5 + random.uniform()) / static_cast<double>(count - 1));
      truths.emplace_back(name + "_flux", flux, ff::parameter_options{.min = 0});
      truths.emplace_back(name + "_index", 1.8 + random.uniform());
      const ff::sky::spectrum spectrum =
          ff::sky::power_law(truths[2 * s], truths[2 * s + 1], ff::sky::in_band(1, 1000));
      const double offset = (region.radius - 2) * std::sqrt(random.uniform());
      const ff::sky::position where =
          ff::detail::displaced(region.centre, offset, 2 * ff::detail::pi * random.uniform());
      sources.push_back(last ? ff::sky::uniform_background(name, spectrum)
                             : ff::sky::point_source(name, where, spectrum));
    }
  }

  [[nodiscard]] ff::sky::observation observe(std::uint64_t seed = 1) const {
    return ff::sky::simulate(sources, energy, region, instrument, {.seed = seed});
  }

  /// Fluxes start 30 % high, and indices at 2.
  [[nodiscard]] ff::likelihood started(ff::likelihood like) const {
    for (std::size_t i = 0; i < truths.size(); ++i) like.set(truths[i], i % 2 == 0 ? 1.3 * truths[i].value() : 2);
    return like;
  }
};

} // namespace reference
