// The Galactic centre, as Fermi-LAT sees it from 10 to 500 GeV. Energies are in MeV.
#pragma once

#include <fusefit/fermi.hpp>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace galactic_centre {

namespace ff = fusefit;

// [field]
inline constexpr ff::sky::region circle{{266.40499, -28.93617}, 3.5};
inline constexpr ff::interval band{1e4, 5e5};

/// It takes the ten sources within 3.6 degrees. All lie in the region, and so are free. Fluxes are in 1e-9 photons
/// per cm² per s, from 10 GeV to 1 TeV.
inline ff::sky::field_options choices(const ff::sky::pixel_map& diffuse, const ff::sky::spectrum_table& isotropic) {
  return {.margin = 0.1,
          .flux_band = ff::interval{1e4, 1e6},
          .flux_unit = 1e-9,
          .diffuse = diffuse,
          .isotropic = isotropic};
}

struct field {
  ff::sky::observation seen;
  std::vector<ff::sky::source> sources;
};

inline field read(const std::filesystem::path& folder) {
  const ff::sky::observation seen{ff::sky::read_events(folder / "fermi-3fhl-gc-events.fits.gz", circle, band),
                                  circle,
                                  {ff::sky::read_psf(folder / "fermi_3fhl_psf_gc.fits.gz"),
                                   ff::sky::read_exposure(folder / "fermi-3fhl-gc-exposure-cube.fits.gz")}};
  return {seen, ff::sky::field_model(ff::sky::read_catalogue(folder / "gll_psch_v13.fit.gz"), seen,
                                     choices(ff::sky::read_diffuse(folder / "gll_iem_v06_gc.fits.gz"),
                                             ff::sky::read_spectrum(folder / "iso_P8R2_SOURCE_V6_v06.txt")))};
}
// [field]

/// An invented field of the same kind: a ridge along the plane, a disc, and point sources, one of them on the edge.
inline field simulate(std::uint64_t seed) {
  const ff::sky::map_layout layout{circle.centre, 0.125, 100, 100, ff::sky::frame::galactic};
  const std::vector energies{1e4, 3e4, 1e5, 5e5};
  const ff::sky::pixel_map ridge{"ridge", layout, energies, [](double energy, ff::sky::position where) {
                                   const double b = ff::sky::to_galactic(where).b;
                                   return 1.5e-10 * (1 + 12 * std::exp(-2 * b * b)) * std::pow(energy / 1e4, -2.6);
                                 }};
  const ff::sky::pixel_map exposed{"exposure", layout, energies, [](double, ff::sky::position where) {
                                     return 3.2e11 * (1 - 0.005 * (where.dec - circle.centre.dec));
                                   }};
  const ff::sky::instrument telescope{
      ff::sky::psf::king({.sigma = 0.06, .gamma = 2.2, .pivot = 1e4, .slope = 0.4, .floor = 0.03}),
      ff::sky::exposure{exposed}};
  const auto entry = [](const char* name, ff::sky::galactic_position where, double flux, double index,
                        double radius = 0) {
    return ff::sky::catalogue_source{.name = name,
                                     .position = ff::sky::to_equatorial(where),
                                     .pivot = 1e4,
                                     .flux_density = 1e-9 * flux * (index - 1) / 1e4,
                                     .index = index,
                                     .shape =
                                         radius > 0 ? ff::sky::spatial_type::disc : ff::sky::spatial_type::point,
                                     .size = radius};
  };
  const std::vector catalogue{entry("J1745.6-2900", {359.94, -0.05}, 1.4, 2.7),
                              entry("neighbour", {0.12, -0.09}, 0.4, 3.2),
                              entry("disc", {358.7, -0.8}, 0.7, 2, 0.5), entry("edge", {2.4, 2.5}, 0.3, 2.2)};
  const ff::observable energy{"energy", band.lo, band.hi};
  const std::vector sources = ff::sky::field_model(catalogue, ff::sky::simulate({}, energy, circle, telescope),
                                                   choices(ridge, {{1e4, 1e6}, {1e-10, 2e-15}}));
  return {ff::sky::simulate(sources, energy, circle, telescope, {.seed = seed}), sources};
}

} // namespace galactic_centre
