// A cube or a template as the instrument shows it, over a whole band.
#pragma once

#include <fusefit/sky/detail/convolved_map.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

namespace fusefit::detail {

/// A wide PSF needs a large grid and a sharp one a fine grid. So rows share one only while the core is within a
/// factor of 4.
inline std::deque<convolved_map> convolve_rows(const sky::observation& seen, const map_pixels& picture,
                                               const std::vector<double>& energies) {
  const auto core_at = [&](double energy) { return radial_knots{seen.seen_with().psf, {energy}}.core(); };
  std::deque<convolved_map> tiers;
  for (auto first = energies.begin(); first != energies.end();) {
    const auto last = std::find_if(first, energies.end(), [&, widest = core_at(*first)](double energy) {
      return 4 * core_at(energy) < widest;
    });
    tiers.emplace_back(seen, picture, std::vector(first, last));
    first = last;
  }
  return tiers;
}

/// Its patterns are normalised over the region. Its gain is the region's mean exposure times a power law from each
/// row to the next.
inline source_image map_image(const sky::observation& seen, const map_pixels& picture) {
  const sky::psf& spread = seen.seen_with().psf;
  if (picture.is_cube()) picture.demand_cover(seen.circle(), seen.band());
  const grid rows = picture.is_cube() ? rows_for(spread, seen.band(), picture.energies().knots(), 0.02)
                                      : rows_for(spread, seen.band(), {}, 0.005);
  const std::vector<double>& energies = rows.knots();
  const auto tiers = std::make_shared<const std::deque<convolved_map>>(convolve_rows(seen, picture, energies));
  const auto joined = [tiers, count = std::ssize(energies)](const auto& of_tier) {
    Eigen::VectorXd all(count);
    for (Eigen::Index first = 0; const convolved_map& tier : *tiers) {
      all.segment(first, tier.totals().size()) = of_tier(tier);
      first += tier.totals().size();
    }
    return all;
  };
  const Eigen::VectorXd totals = joined([](const convolved_map& tier) { return tier.totals(); });
  const Eigen::VectorXd norms = (totals.array() > 0).select(totals.cwiseInverse(), 0);

  const sky::exposure typical =
      exposure_of({seen.circle().centre, seen.circle().radius, source_form::disc}, seen.seen_with().exposure);
  std::vector<double> fluxes;
  for (std::size_t k = 0; const double total : totals) {
    const double mean = typical(energies[k++]);
    fluxes.push_back(total > 0 ? total / mean : 0);
  }
  const auto gain = [=](double energy) {
    const auto [k, along] = rows.locate(energy);
    return typical(energy) * geometric_mix(fluxes[k], fluxes[k + 1], along);
  };
  const auto pattern = [=](const unit_vector& direction) {
    Eigen::VectorXd values = joined([&](const convolved_map& tier) { return tier(direction); });
    values.array() *= norms.array();
    return values;
  };
  return {
      rows, {seen.band(), typical.energies(), gain}, pattern, norms.cwiseProduct(totals), 2 * tiers->back().cell()};
}

} // namespace fusefit::detail
