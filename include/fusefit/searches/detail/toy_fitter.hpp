// The test statistics of one toy after another.
#pragma once

#include <fusefit/searches/detail/fitter.hpp>
#include <fusefit/searches/detail/newton.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A strength to test in each toy, and in a scan the mass to test it at.
struct toy_test {
  double strength = 0;
  std::optional<setting> mass{};
};

class toy_fitter {
public:
  explicit toy_fitter(fitter made) : fits_(std::move(made)) {
    for (std::size_t k = 0; k < fits_.start().points.size(); ++k)
      walks_.emplace_back(fits_.choice_at(k), fits_.row_of_strength(k));
  }

  toy_fitter(const toy_fitter&) = delete;
  toy_fitter(toy_fitter&&) = delete;
  toy_fitter& operator=(const toy_fitter&) = delete;
  toy_fitter& operator=(toy_fitter&&) = delete;
  ~toy_fitter() = default;

  [[nodiscard]] fitter& fits() { return fits_; }

  /// For the present data, which were made at `truth`. Newton's method gets the first try if it `may_hurry`.
  void test(std::span<const toy_test> tests, sided side, const best_fit& truth, bool may_hurry,
            std::span<double> statistics) {
    while (!tests.empty()) {
      const std::optional<setting>& mass = tests.front().mass;
      std::size_t count = 1;
      while (count < tests.size() && (!mass || tests[count].mass->value == mass->value)) ++count;
      if (mass) fits_.set(mass->target, mass->value);
      if (!may_hurry || !try_newton(tests.first(count), side, truth, statistics))
        minimise_all(tests.first(count), truth, statistics);
      for (double& statistic : statistics.first(count)) statistic = one_of(side, statistic);
      tests = tests.subspan(count);
      statistics = statistics.subspan(count);
    }
  }

private:
  struct level {
    double nll = infinity;
    double strength = 0;
  };

  std::optional<level> lowest_in(interval range) {
    level lowest;
    for (std::size_t k = 0; k < walks_.size(); ++k) {
      const std::optional<double> nll = walks_[k].descend(range);
      if (!nll) return std::nullopt;
      if (const double whole = *nll + fits_.penalty_of(k); whole < lowest.nll)
        lowest = {whole, walks_[k].strength()};
    }
    return lowest;
  }

  /// The free fit comes first, unless the toy was made at the first strength. A limit
  /// needs only one of the two fits where the toy has more signal than is tested.
  bool try_newton(std::span<const toy_test> tests, sided side, const best_fit& truth,
                  std::span<double> statistics) {
    for (std::size_t k = 0; k < walks_.size(); ++k) walks_[k].start_at(truth.points[k]);
    std::optional<level> best;
    if (tests.front().strength != truth.strength && !(best = lowest_in(fits_.rules().range))) return false;
    for (std::size_t i = 0; i < tests.size(); ++i) {
      statistics[i] = 0;
      if (side == sided::deficit && best && best->strength >= tests[i].strength) continue;
      const std::optional<level> held = lowest_in({tests[i].strength, tests[i].strength});
      if (side == sided::deficit && held && walks_.size() == 1 && walks_.front().wants_more()) continue;
      if (!best) best = lowest_in(fits_.rules().range);
      if (!held || !best || held->nll < best->nll - same_minimum) return false;
      statistics[i] = signed_statistic(held->nll - best->nll, best->strength - tests[i].strength);
    }
    return true;
  }

  void minimise_all(std::span<const toy_test> tests, const best_fit& truth, std::span<double> statistics) {
    best_fit best = fits_.free(truth);
    best_fit held = truth;
    for (std::size_t i = 0; i < tests.size(); ++i) {
      held = fits_.held(tests[i].strength, held.is_guide() ? held : truth);
      statistics[i] = fits_.statistic(best, held);
    }
  }

  fitter fits_;
  std::vector<newton_walk> walks_; ///< one for each alternative
};

} // namespace fusefit::detail
