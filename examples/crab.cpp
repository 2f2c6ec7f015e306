// Fits the sources around the Crab nebula. FUSEFIT_BACKEND chooses the backend.
//
//   crab [FOLDER] [--fits] [--on-device]
//
// FOLDER holds crab_psf.csv, crab_exposure.csv, and crab_photons.csv or crab_events.fits.gz; the FITS file is read
// with --fits, or if it is the only one. Without a folder, the field is simulated.
#include "crab.hpp"

#include <iostream>
#include <span>
#include <string_view>

namespace ff = fusefit;

int main(int argc, char** argv) try {
  std::filesystem::path folder;
  bool from_fits = false;
  bool on_device = false;
  for (const std::string_view word : std::span{argv + 1, argv + argc}) {
    if (word == "--fits")
      from_fits = true;
    else if (word == "--on-device")
      on_device = true;
    else if (folder.empty() && !word.starts_with('-'))
      folder = word;
    else
      throw ff::usage_error("usage: crab [FOLDER] [--fits] [--on-device]");
  }
  from_fits = from_fits || (!exists(folder / "crab_photons.csv") && exists(folder / "crab_events.fits.gz"));

  const std::vector<ff::sky::source> sources = crab::sources();
  const ff::sky::instrument telescope{ff::sky::psf::king({.sigma = 0.06, .gamma = 2.2}), ff::sky::exposure{3e11}};
  const ff::sky::observation seen =
      folder.empty() ? ff::sky::simulate(sources, crab::energy(), crab::circle, telescope, {.seed = 1})
                     : crab::read(folder, from_fits);

  // [source_fit]
  const ff::likelihood like = ff::sky::make_likelihood(seen, sources);
  const ff::fit_result result = ff::fit(like, {.on_device = on_device});
  std::cout << result << "on " << like.describe() << '\n';
  if (!result.valid()) return 1;
  for (const ff::sky::source& source : sources) {
    if (!source.position) continue;
    const ff::measurement flux = ff::sky::integral_flux(source.spectrum, result, 1e5, 1e6);
    std::cout << source.name << ": TS " << ff::sky::test_statistic(like, result, source.spectrum)
              << ", flux above 100 GeV " << flux.value << " +/- " << flux.error << '\n';
  }
  const ff::parameter& faintest = like.parameters()[4];
  std::cout << faintest.name() << " < " << ff::upper_limit(like, result, faintest) << " at 95 %\n";
  ff::sky::plot(sources, result, seen.band(), {.energy_unit = "MeV", .flux_unit = "cm⁻² s⁻¹"}).save("crab.svg");
  // [source_fit]
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
