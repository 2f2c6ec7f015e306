// Fits the Galactic centre from Fermi-LAT's own files. FUSEFIT_BACKEND chooses the backend.
//
//   galactic_centre [FOLDER] [--on-device]
//
// FOLDER holds the six files that galactic_centre.hpp names. Without one, a field is simulated. It saves
// galactic_centre_spectrum.svg, galactic_centre_maps.svg and galactic_centre_maps.fits.
#include "galactic_centre.hpp"

#include <iostream>
#include <span>
#include <string_view>

namespace ff = fusefit;

int main(int argc, char** argv) try {
  std::filesystem::path folder;
  bool on_device = false;
  for (const std::string_view word : std::span{argv + 1, argv + argc}) {
    if (word == "--on-device")
      on_device = true;
    else if (folder.empty() && !word.starts_with('-'))
      folder = word;
    else
      throw ff::usage_error("usage: galactic_centre [FOLDER] [--on-device]");
  }
  const auto [seen, sources] = folder.empty() ? galactic_centre::simulate(1) : galactic_centre::read(folder);

  // [results]
  const ff::likelihood like = ff::sky::make_likelihood(seen, sources);
  const ff::fit_result result = ff::fit(like, {.on_device = on_device});
  std::cout << result << "on " << like.describe() << '\n';
  if (!result.valid()) return 1;

  const ff::sky::source& brightest = sources.front();
  const auto points = ff::sky::flux_points(seen, sources, result, brightest.name, {1e4, 2e4, 5e4, 1.5e5, 5e5});
  for (const ff::sky::flux_point& p : points) {
    std::cout << p.source << " from " << p.band.lo / 1e3 << " to " << p.band.hi / 1e3 << " GeV: ";
    if (p.is_limit)
      std::cout << "below " << p.upper_limit / 1e-9;
    else
      std::cout << p.flux / 1e-9 << " -" << (p.flux - p.range.lo) / 1e-9 << " +" << (p.range.hi - p.flux) / 1e-9;
    std::cout << ", TS " << p.test_statistic << '\n';
  }
  ff::sky::plot({brightest}, result, seen.band(), {.energy_unit = "MeV", .flux_unit = "cm⁻² s⁻¹", .points = points})
      .save("galactic_centre_spectrum.svg");

  const ff::sky::field_map_options look{.frame = ff::sky::frame::galactic, .progress = &std::cerr};
  const auto [counts, model, residuals] = ff::sky::map_counts(seen, sources, result, look);
  const std::vector maps{counts, model, residuals, ff::sky::map_test_statistic(seen, sources, result, look)};
  ff::sky::plot(maps).save("galactic_centre_maps.svg");
  ff::sky::write_fits("galactic_centre_maps.fits", maps);
  // [results]
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
