#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/progress_bar.hpp>
#include <fusefit/detail/util/threads.hpp>
#include <fusefit/sky/detail/field_pixels.hpp>
#include <fusefit/sky/detail/fitted_field.hpp>
#include <fusefit/sky/detail/one_flux.hpp>
#include <fusefit/sky/detail/quick_psf.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A point source with a power law, which is tried at one position after another. Threads can share it.
class trial_source {
public:
  /// `others` is the density that the other sources have at each photon.
  trial_source(const sky::observation& seen, const std::vector<double>& others, double index)
      : seen_(&seen), rows_(profile_rows(seen.seen_with().psf, seen.band(), seen.seen_with().exposure.energies())),
        inside_(radial_profile{seen.seen_with().psf, rows_.knots()}.inside(seen.circle().radius)) {
    const auto flux = [&](double energy) { return std::pow(energy / seen.band().lo, -index); };
    for (const auto [energy, weight] : energy_rule(seen.band(), rows_.knots()))
      rule_.emplace_back(rows_.locate(energy), weight * flux(energy));
    const std::vector<double>& energies = rows_.knots();
    for (std::size_t k = 1; k < energies.size(); ++k)
      bins_.push_back({{seen.seen_with().psf, {energies[k - 1], energies[k]}, inside_.knots().core()}});
    for (std::size_t i = 0; i < others.size(); ++i) {
      const auto [row, along] = rows_.locate(seen.energies()[i]);
      for (std::size_t axis = 0; axis < 3; ++axis)
        bins_[row].directions[axis].push_back(seen.directions()[i][axis]);
      bins_[row].along.push_back(along);
      bins_[row].others.push_back(others[i] / flux(seen.energies()[i]));
    }
  }

  [[nodiscard]] double statistic_at(const unit_vector& direction) const {
    const local_exposure there{seen_->seen_with().exposure, direction};
    Eigen::VectorXd exposed(rows_.knots().size());
    for (Eigen::Index k = 0; const double energy : rows_.knots()) exposed(k++) = there(energy);
    const Eigen::VectorXd shares = inside_(chord_between(direction, direction_of(seen_->circle().centre)));
    double predicted = 0;
    for (const auto& [energy, weight] : rule_)
      predicted += weight * between_rows(exposed, energy) * between_rows(shares, energy);
    return predicted == 0 ? 0 : one_flux{ratios_at(direction, exposed), predicted}.test_statistic();
  }

private:
  /// The photons between two rows of energy.
  struct energy_bin {
    quick_psf spread;
    std::array<std::vector<double>, 3> directions{};
    std::vector<double> along{};  ///< from one row to the next
    std::vector<double> others{}; ///< their density over this source's spectrum
  };

  /// For one_flux. The lookups have a loop of their own, so that the other two run in SIMD.
  [[nodiscard]] std::vector<double> ratios_at(unit_vector direction, const Eigen::VectorXd& exposed) const {
    std::vector<double> ratios(seen_->photons().size());
    double* work = ratios.data();
    for (Eigen::Index k = 0; const auto& [spread, directions, along, others] : bins_) {
      const auto& [x, y, z] = directions;
      const std::size_t count = along.size();
      const double below = exposed(k);
      const double rise = exposed(++k) - below;
      for (std::size_t i = 0; i < count; ++i) work[i] = squared_chord(direction, unit_vector{x[i], y[i], z[i]});
      for (std::size_t i = 0; i < count; ++i) work[i] = spread(work[i], along[i]);
      for (std::size_t i = 0; i < count; ++i) // 0 / 0 becomes infinite too
        work[i] = std::min(infinity, others[i] / std::abs((below + along[i] * rise) * work[i]));
      work += count;
    }
    return ratios;
  }

  const sky::observation* seen_;
  grid rows_;
  radial_profile inside_; ///< the share that lands in the region, by the offset from its centre
  std::vector<energy_bin> bins_;
  std::vector<std::pair<plane_place, double>> rule_; ///< over the band, with the spectrum in its weights
};

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE pixel_map map_test_statistic(const observation& seen, const std::vector<source>& sources,
                                            const fit_result& result, const field_map_options& options) {
  using namespace detail;
  const parameter_point point = fitted_point(sources, result, "a map of the test statistic");
  if (!(std::abs(options.index) <= 10))
    throw usage_error(concat("the index of a map's trial source must be from -10 to 10, but is ", options.index));
  const field_pixels pixels{seen.circle(), options};
  const trial_source trial{seen, rates_at_photons(seen, sources, point), options.index};
  std::vector<std::size_t> inside = first_numbers(pixels.size());
  std::erase_if(inside, [&](std::size_t pixel) { return !(pixels.depth_of(pixels.centre_of(pixel)) >= 0); });

  std::vector<double> statistics(pixels.size(), not_a_number);
  progress_bar bar{options.progress, inside.size(), "positions in the map of the test statistic"};
  std::mutex mutex;
  const std::size_t threads = std::min(thread_count(options.threads), most_threads);
  parallel_until_thrown(inside.size(), threads, [&](std::size_t i, std::size_t) {
    statistics[inside[i]] = trial.statistic_at(pixels.centre_of(inside[i]));
    const std::scoped_lock lock{mutex};
    bar.add();
  });
  return pixels.map_of("Test statistic", statistics);
}

} // namespace fusefit::sky
