// Bands of energy, and integrals over them.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline void check_band(interval band) {
  if (!(band.lo > 0 && band.lo < band.hi && std::isfinite(band.hi)))
    throw model_error(
        concat("the energy band [", band.lo, ", ", band.hi, "] is not a finite, rising range above 0"));
}

/// The range of the energies, which are the first observable. Throws for photons that cannot be fitted.
inline interval band_of(const dataset& photons) {
  const std::vector<interval>& kept = photons.observables().front().windows();
  if (photons.weighted() || kept.size() != 1)
    throw data_error("photons need their energies in one window, and no weights");
  check_band(kept.front());
  return kept.front();
}

/// The ends of a band and the knots between them, in rising order.
inline std::vector<double> knots_in(interval band, std::vector<double> knots) {
  check_band(band);
  std::erase_if(knots, [&](double e) { return e <= band.lo || e >= band.hi; });
  append(knots, {band.lo, band.hi});
  std::ranges::sort(knots);
  // The tables of an instrument often share their energies, but for rounding.
  knots.erase(std::unique(knots.begin(), knots.end(), [](double a, double b) { return b - a < 1e-13 * b; }),
              knots.end());
  knots.resize(std::max<std::size_t>(knots.size(), 2));
  knots.back() = band.hi;
  return knots;
}

inline constexpr std::size_t points_in_panel = 6;

/// A fixed rule for ∫ dE over a band: six points on panels of at most 0.5 in ln E, which break at the knots.
inline std::vector<quadrature_point> energy_rule(interval band, std::vector<double> knots = {}) {
  knots = knots_in(band, std::move(knots));
  std::vector<quadrature_point> rule;
  for (std::size_t k = 1; k < knots.size(); ++k) {
    const double length = std::log(knots[k] / knots[k - 1]);
    const auto panels = static_cast<int>(std::ceil(length / 0.5));
    for (int panel = 0; panel < panels; ++panel)
      for (const auto [t, weight] :
           gauss_legendre(points_in_panel, length * panel / panels, length * (panel + 1) / panels))
        rule.push_back({knots[k - 1] * std::exp(t), weight * knots[k - 1] * std::exp(t)});
  }
  return rule;
}

} // namespace fusefit::detail
