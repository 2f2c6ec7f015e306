#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/progress_bar.hpp>
#include <fusefit/detail/util/threads.hpp>
#include <fusefit/sky/detail/field_pixels.hpp>
#include <fusefit/sky/detail/fitted_field.hpp>
#include <fusefit/sky/detail/one_flux.hpp>
#include <fusefit/sky/detail/profile_table.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A point source with a power law, which is tried at one position after another. Threads can share it.
class trial_source {
public:
  /// What one thread works in.
  struct workspace {
    machine runner;
    row_table near{{{"squared chord", 0, 5}, {"row", 0, largest}, {"along", 0, 1}},
                   std::vector<std::vector<double>>(3)};
    std::vector<double> ratios;
    std::vector<double> spread;
  };

  /// `others` is the density that the other sources have at each photon.
  trial_source(const sky::observation& seen, std::vector<double> others, double index)
      : seen_(&seen), rows_(profile_rows(seen.seen_with().psf, seen.band(), seen.seen_with().exposure.energies())),
        psf_(seen.seen_with().psf, rows_.knots()), inside_(psf_.inside(seen.circle().radius)),
        psf_at_photons_(formula_of(psf_)), others_(std::move(others)) {
    const auto flux = [&](double energy) { return std::pow(energy / seen.band().lo, -index); };
    for (std::size_t i = 0; const double energy : seen.energies()) {
      places_.push_back(rows_.locate(energy));
      others_[i++] /= flux(energy);
    }
    for (const auto [energy, weight] : energy_rule(seen.band(), rows_.knots()))
      rule_.emplace_back(rows_.locate(energy), weight * flux(energy));
  }

  [[nodiscard]] double statistic_at(const unit_vector& direction, workspace& room) const {
    const local_exposure there{seen_->seen_with().exposure, direction};
    Eigen::VectorXd exposed(rows_.knots().size());
    for (Eigen::Index k = 0; const double energy : rows_.knots()) exposed(k++) = there(energy);
    const Eigen::VectorXd shares = inside_(chord_between(direction, direction_of(seen_->circle().centre)));
    double predicted = 0;
    for (const auto& [energy, weight] : rule_)
      predicted += weight * between_rows(exposed, energy) * between_rows(shares, energy);
    if (predicted == 0) return 0;

    const std::size_t count = gather(direction, exposed, room);
    std::vector<const double*> columns;
    for (const observable& x : psf_at_photons_.observables()) columns.push_back(room.near[x].data());
    psf_at_photons_(room.runner, columns, count, std::array{room.spread.data()});
    for (std::size_t i = 0; i < count; ++i)
      room.ratios[i] = room.spread[i] > 0 ? room.ratios[i] / room.spread[i] : infinity;
    return one_flux{{room.ratios.data(), count}, predicted}.test_statistic();
  }

private:
  static event_function formula_of(const radial_profile& spread) {
    const profile_table table{{spread}};
    const std::vector<observable> photon = workspace{}.near.observables;
    return {{table(table.locate(photon[0], 0.0), photon[1], photon[2])}, {{}, {}}, evaluation::fast};
  }

  /// The photons that the PSF reaches, with their ratios as yet without it.
  std::size_t gather(const unit_vector& direction, const Eigen::VectorXd& exposed, workspace& room) const {
    for (std::vector<double>& column : room.near.columns) column.resize(places_.size());
    room.ratios.resize(places_.size());
    room.spread.resize(places_.size());
    const double reach = psf_.reach() * psf_.reach();
    std::size_t count = 0;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const double squared = squared_chord(direction, seen_->directions()[i]);
      if (squared > reach) continue;
      const double exposure = between_rows(exposed, places_[i]);
      if (exposure == 0) continue;
      room.near.columns[0][count] = squared;
      room.near.columns[1][count] = static_cast<double>(places_[i].first);
      room.near.columns[2][count] = places_[i].second;
      room.ratios[count++] = others_[i] / exposure;
    }
    return count;
  }

  const sky::observation* seen_;
  grid rows_;
  radial_profile psf_;
  radial_profile inside_; ///< the share that lands in the region, by the offset from its centre
  event_function psf_at_photons_;
  std::vector<double> others_; ///< over this source's spectrum
  std::vector<plane_place> places_;
  std::vector<std::pair<plane_place, double>> rule_; ///< over the band, with the spectrum in its weights
};

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE map map_test_statistic(const observation& seen, const std::vector<source>& sources,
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
  std::vector<trial_source::workspace> rooms(std::min(thread_count(options.threads), most_threads));
  progress_bar bar{options.progress, inside.size(), "positions in the map of the test statistic"};
  std::mutex mutex;
  std::exception_ptr failure;
  parallel_for(inside.size(), rooms.size(), [&](std::size_t i, std::size_t thread) {
    try {
      statistics[inside[i]] = trial.statistic_at(pixels.centre_of(inside[i]), rooms[thread]);
      const std::scoped_lock lock{mutex};
      bar.add();
    } catch (const std::exception&) {
      const std::scoped_lock lock{mutex};
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  return pixels.map_of("Test statistic", statistics);
}

} // namespace fusefit::sky
