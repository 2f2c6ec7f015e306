// The Crab nebula and two neighbours, as Fermi-LAT sees them above 10 GeV. Energies are in MeV.
#pragma once

#include <fusefit/fusefit.hpp>
#ifdef WITH_CFITSIO
#include <fusefit/fits.hpp>
#endif

#include <filesystem>
#include <string>
#include <vector>

namespace crab {

namespace ff = fusefit;

// [field]
inline ff::observable energy() { return {"energy_mev", 1e4, 2e6}; }
inline constexpr ff::sky::region circle{{83.6332, 22.0145}, 6};

/// Fluxes are in 1e-9 photons per cm² per s, between 10 GeV and 1 TeV.
inline std::vector<ff::sky::source> sources() {
  const auto spectrum = [](const std::string& name, double flux) {
    return ff::sky::power_law(1e-9 * ff::parameter{name + "_flux", flux, {.min = 0}},
                              ff::parameter{name + "_index", 2.3}, ff::sky::in_band(1e4, 1e6));
  };
  return {ff::sky::point_source("crab", {83.634834, 22.019203}, spectrum("crab", 8)),
          ff::sky::point_source("txs", {80.44172, 21.213364}, spectrum("txs", 1)),
          ff::sky::point_source("nvss", {84.06884, 17.566227}, spectrum("nvss", 0.1)),
          ff::sky::uniform_background("background", spectrum("background", 8))};
}
// [field]

inline ff::dataset read_photons(const std::filesystem::path& folder, bool from_fits) {
  const std::vector<ff::observable> columns{energy(), {"ra_deg", 0, 360}, {"dec_deg", -90, 90}};
  if (!from_fits) return ff::read_csv(folder / "crab_photons.csv", columns);
#ifdef WITH_CFITSIO
  return ff::read_fits(folder / "crab_events.fits.gz", columns, {.columns = {"ENERGY", "RA", "DEC"}});
#else
  throw ff::usage_error("this program was built without CFITSIO");
#endif
}

inline ff::sky::observation read(const std::filesystem::path& folder, bool from_fits) {
  const auto any = [](const char* name) { return ff::observable{name, -1e300, 1e300}; };
  const ff::observable e = any("energy_mev");
  const ff::observable theta = any("theta_deg");
  const ff::observable density = any("psf_per_sr");
  const ff::observable area = any("exposure_cm2s");
  const ff::dataset psf = ff::read_csv(folder / "crab_psf.csv", {e, theta, density});
  const ff::dataset exposure = ff::read_csv(folder / "crab_exposure.csv", {e, area});
  return {read_photons(folder, from_fits),
          circle,
          {ff::sky::psf::table(psf[e], psf[theta], psf[density]), {exposure[e], exposure[area]}}};
}

} // namespace crab
