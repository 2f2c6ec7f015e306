#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/searches/detail/analysis.hpp>
#include <fusefit/searches/detail/p_values.hpp>
#include <fusefit/searches/discovery.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

inline double signal_of(analysis& search) {
  const fitter& fits = search.fits();
  const double declared = fits.start().points.front()[fits.row_of_strength(0)];
  if (!search.options().signal) return std::max(declared, search.range().lo);
  if (const double signal = *search.options().signal; search.range().contains(signal)) return signal;
  throw usage_error(concat("the signal to expect, ", *search.options().signal, ", lies outside [",
                           search.range().lo, ", ", search.range().hi, ']'));
}

/// Lets the strength fall below that of no signal.
inline void add_deficit(discovery_test& found, analysis& search) {
  const interval below{search.strength().min(), search.range().lo};
  if (below.width() == 0) return;
  const best_fit& null = search.observed().held(below.hi);
  const best_fit lowest = search.fits().within(below, null);
  if (!lowest.converged() || !fault_of_model(search.fits().at(lowest)).empty())
    return search.note("there is a deficit, but no negative signal fits it with a positive density, so its "
                       "significance is given as 0");
  found.best = lowest.strength;
  found.significance = -std::sqrt(2 * std::max(null.nll - lowest.nll, 0.0)) + 0.0;
}

inline void add_expectation(discovery_test& found, analysis& search) {
  const double signal = signal_of(search);
  try {
    search.asimov(search.range().lo);
    if (search.options().toys == 0) search.warn_of_few_events();
    found.expected = std::sqrt(one_of(sided::excess, search.asimov(signal)(search.range().lo)));
  } catch (const error& obstacle) {
    found.expected = not_a_number;
    search.note(
        concat("there is no expected significance, and no check that the events are enough: ", obstacle.what()));
  }
}

/// All that takes no toys.
inline discovery_test asymptotic_discovery(analysis& search) {
  search.demand_no_signal_in_range();
  discovery_test found;
  found.test.value = search.range().lo;
  search.check(search.observed().held(found.test.value));
  found.test.statistic = one_of(sided::excess, search.observed()(found.test.value));
  found.best = search.observed().best().strength;
  found.significance = std::sqrt(found.test.statistic);
  if (search.strength().blinded())
    found.best = found.significance = found.test.statistic = not_a_number;
  else if (found.best == found.test.value && search.options().toys == 0)
    add_deficit(found, search);
  found.p_value = found.test.p_value = {std::exp(log_normal_tail(found.significance)), 0};
  return found;
}

/// Where no toy reaches the statistic, they show only that its significance is at least that of one.
inline double significance_in(const measurement& p_value, std::size_t toys) {
  return std::isnan(p_value.value)
             ? not_a_number
             : std::max(sigmas_at_tail(std::log(std::max(p_value.value, 1 / static_cast<double>(toys)))), 0.0);
}

inline std::string beyond_toys(const char* what) {
  return concat("no toy without a signal reaches the ", what,
                " excess, so its significance is only a lower bound: take more toys, or the asymptotic formulae");
}

inline void use_toys(discovery_test& found, std::vector<double> null_toys) {
  found.toys = null_toys.size();
  found.failed = failures_in(null_toys);
  found.test.null_toys = std::move(null_toys);
  found.p_value = found.test.p_value = p_value_of(found.test.statistic, found.test.null_toys);
  found.significance = significance_in(found.p_value, found.test.null_toys.size());
}

/// Gross and Vitells: the mean number of times that q0 rises through a level falls as exp(-level / 2). So a few
/// toys can count it at a low level. Returns the logarithm of the global p-value, and its relative error.
inline measurement extrapolated_p_value(double statistic, const toy_columns& toys) {
  constexpr double level = 0.5;
  const auto count = static_cast<double>(toys.front().size());
  double sum = 0;
  double squares = 0;
  for (std::size_t toy = 0; toy < toys.front().size(); ++toy) {
    double crossings = 0;
    for (std::size_t mass = 1; mass < toys.size(); ++mass)
      crossings += !(toys[mass - 1][toy] > level) && !(toys[mass][toy] <= level) ? 1 : 0; // as does a failed fit
    sum += crossings;
    squares += crossings * crossings;
  }
  // With very few events, q0 is above the level far less often than the formula assumes, and falls off more slowly.
  double above = 0;
  for (const std::vector<double>& column : toys)
    above += p_value_of(level, column).value / static_cast<double>(toys.size());
  const bool is_asymptotic = sum > 0 && above > std::exp(log_normal_tail(std::sqrt(level))) / 2;
  // Both in units of the local p-value. Masses that lie far apart are no more than independent trials.
  const double log_local = log_normal_tail(std::sqrt(statistic));
  const double further = sum / count * std::exp((level - statistic) / 2 - log_local);
  const auto most = static_cast<double>(toys.size() - 1);
  if (!(further < most) || !is_asymptotic) return {log_local + std::log1p(most), 0};
  return {log_local + std::log1p(further), further / (1 + further) * std::sqrt(squares - sum * sum / count) / sum};
}

inline void add_global(discovery_curve& curve, const toy_columns& toys, bool may_extrapolate) {
  constexpr double enough_hits = 20;
  std::vector<double> largest_of(toys.front().size());
  for (const std::vector<double>& column : toys)
    for (std::size_t toy = 0; toy < column.size(); ++toy)
      if (std::isnan(column[toy]) || column[toy] > largest_of[toy]) largest_of[toy] = column[toy];
  const discovery_test& local = curve.local[curve.best];
  const double statistic = local.test.statistic;
  measurement& global = curve.global_p_value = p_value_of(statistic, largest_of);
  curve.global_significance = significance_in(global, largest_of.size());
  if (may_extrapolate && global.value * static_cast<double>(largest_of.size()) < enough_hits) {
    const auto [log_mean, error] = extrapolated_p_value(statistic, toys);
    const double p = -std::expm1(-std::exp(log_mean)); // of one or more such excesses
    global = {p, p * error};
    curve.global_significance = sigmas_at_tail(p > 1e-9 ? std::log(p) : log_mean);
  }
  // The noise of a few toys must not make it more significant than the local one.
  global.value = std::max(global.value, local.p_value.value);
  curve.global_significance = std::max(std::min(curve.global_significance, local.significance), 0.0);
  if (!may_extrapolate && local.p_value.value == 0) curve.notes.push_back(beyond_toys("largest"));
}

} // namespace detail

FUSEFIT_INLINE discovery_test discovery(const alternatives& like, const parameter& strength,
                                        const search_options& options) {
  using namespace detail;
  analysis search{like, strength, options};
  discovery_test found = asymptotic_discovery(search);
  const auto toys_with = [&](double value) {
    return search.toys(value, {{options.no_signal}}, sided::excess, options.toys).front();
  };
  if (options.toys == 0) {
    add_expectation(found, search);
  } else {
    const double signal = signal_of(search);
    use_toys(found, toys_with(options.no_signal));
    found.test.alternative_toys = signal == options.no_signal ? found.test.null_toys : toys_with(signal);
    const measurement median = p_value_of(reached_by(0.5, found.test.alternative_toys), found.test.null_toys);
    found.expected = significance_in(median, options.toys);
    if (found.p_value.value == 0) search.note(beyond_toys("observed"));
    if (median.value == 0) search.note(beyond_toys("expected"));
  }
  static_cast<search_report&>(found) = search.report();
  return found;
}

FUSEFIT_INLINE discovery_curve discovery_scan(const alternatives& like, const parameter& strength,
                                              const parameter& mass, const std::vector<double>& masses,
                                              const search_options& options) {
  using namespace detail;
  constexpr std::size_t toys_to_extrapolate = 100;
  check_masses(mass, masses);
  analysis search{like, strength, options, mass};
  discovery_curve curve;
  curve.mass_name = mass.name();
  curve.masses = masses;
  std::vector<toy_test> tests;
  for (const double value : masses) {
    search.move_to({mass, value});
    discovery_test& local = curve.local.emplace_back(asymptotic_discovery(search));
    add_expectation(local, search);
    add_report(curve, static_cast<search_report&>(local) = search.report(), {mass, value});
    if (local.significance > curve.local[curve.best].significance) curve.best = tests.size();
    tests.push_back({options.no_signal, setting{mass, value}});
  }
  if (strength.blinded()) {
    curve.global_p_value = {not_a_number, not_a_number};
    curve.global_significance = not_a_number;
    return curve;
  }
  toy_columns toys =
      search.toys(options.no_signal, tests, sided::excess, options.toys != 0 ? options.toys : toys_to_extrapolate);
  add_report(curve, search.report(), *tests.back().mass);
  for (std::size_t i = 0; i < masses.size() && options.toys != 0; ++i) use_toys(curve.local[i], toys[i]);
  add_global(curve, toys, options.toys == 0);
  return curve;
}

} // namespace fusefit
