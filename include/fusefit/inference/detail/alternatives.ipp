#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/fit.hpp>
#include <fusefit/inference/alternatives.hpp>
#include <fusefit/inference/detail/scan.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The same for likelihoods whose NLLs can be compared.
inline std::string data_of(const likelihood& like) {
  digest all;
  all.add_numbers(std::array{static_cast<double>(like.events())});
  for (const auto& term : like.state().parts.terms) {
    if (term->binned ? !term->binned->is_first : !term->model) continue; // a source model's tables are its own
    identify_sample(term->binned ? term->binned->source->observed() : term->data, all);
    all.add_numbers(std::array{static_cast<double>(term->rows()), term->yields ? 1.0 : 0.0});
  }
  return all.text();
}

/// The ends of the union of two intervals.
inline profile_bounds outer_ends(const profile_bounds& a, const profile_bounds& b) {
  const profile_bounds& low = a.lower < b.lower ? a : b;
  const profile_bounds& high = a.upper > b.upper ? a : b;
  return {low.lower, high.upper, low.lower_at_limit, high.upper_at_limit, a.valid && b.valid};
}

inline void add_scans(profile_envelope& found, const alternatives& models, const parameter& p, double rise) {
  const estimate& best = found.fits[found.best][p];
  const auto end_beyond = [&](double end, double side) {
    const double error =
        std::isfinite(end) ? std::max(best.error, std::abs(end - best.value) / std::sqrt(2 * rise)) : best.error;
    return std::clamp(best.value + side * 3 * error, p.min(), p.max());
  };
  const interval range{end_beyond(found.interval.lower, -1), end_beyond(found.interval.upper, 1)};
  found.envelope.name = shown_name(p);
  if (shows_limit(p, range)) return;
  for (std::size_t k = 0; k < found.fits.size(); ++k) {
    profile_scan& own = found.scans.emplace_back(profile_scan{shown_name(p)});
    if (!found.fits[k].valid()) continue;
    own =
        scan_at(models.choices()[k], found.fits[k], p, scan_values(range), shown_origin(found.fits[found.best], p));
    for (scan_point& point : own.points) point.delta_nll += found.rises[k];
  }
  found.envelope = found.scans[found.best];
  for (const profile_scan& own : found.scans)
    for (std::size_t i = 0; i < own.points.size(); ++i)
      if (own.points[i].delta_nll < found.envelope.points[i].delta_nll) found.envelope.points[i] = own.points[i];
}

} // namespace detail

FUSEFIT_INLINE alternatives::alternatives(std::vector<likelihood> choices, double penalty)
    : choices_(std::move(choices)), penalty_(penalty) {
  if (choices_.empty()) throw usage_error("there must be at least one alternative");
  if (!(penalty >= 0 && std::isfinite(penalty)))
    throw usage_error(detail::concat("the penalty for a parameter must be 0 or more, but is ", penalty));
  const std::string first = detail::data_of(choices_.front());
  for (std::size_t k = 1; k < choices_.size(); ++k)
    if (detail::data_of(choices_[k]) != first)
      throw usage_error(detail::concat("alternatives 0 and ", k,
                                       " differ in their data or in the kind of their NLL, "
                                       "so their NLLs cannot be compared"));
}

FUSEFIT_INLINE profile_envelope discrete_profile(const alternatives& models, const parameter& p, double rise) {
  using namespace detail;
  profile_envelope found{p};
  double lowest = infinity;
  for (const likelihood& like : models.choices()) {
    if (like.weighted()) throw usage_error("the NLLs of weighted events cannot be compared between alternatives");
    const fit_result& result = found.fits.emplace_back(fit(like));
    const double nll =
        found.rises.emplace_back(result.nll() + models.penalty() * static_cast<double>(result.parameters().size()));
    if (!result.valid() || nll >= lowest) continue;
    lowest = nll;
    found.best = found.fits.size() - 1;
  }
  for (double& nll : found.rises) nll -= lowest;
  found.interval = profile_interval(models.choices()[found.best], found.fits[found.best], p, rise);
  for (std::size_t k = 0; k < found.fits.size(); ++k) {
    // One with a needless parameter has found its minimum all the same.
    const bool has_minimum = found.fits[k].valid() || found.fits[k].status() == fit_status::not_positive_definite;
    if (k == found.best || (has_minimum && found.rises[k] > rise - 1e-4)) continue;
    if (found.fits[k].valid())
      found.interval = outer_ends(found.interval,
                                  profile_interval(models.choices()[k], found.fits[k], p, rise - found.rises[k]));
    else
      found.interval.valid = false;
  }
  add_scans(found, models, p, rise);
  return found;
}

FUSEFIT_INLINE std::string profile_envelope::summary() const {
  using namespace detail;
  const auto value_in = [&](const fit_result& result) {
    return target.blinded() ? "blinded" : significant(result[target].value, 6);
  };
  const double value = fits[best][target].value;
  const auto error_text = [&](double error) { return scans.empty() ? "blinded" : significant(error, 4); };
  std::string text = concat(interval.valid ? "" : "INVALID: ", target.name(), " = ", value_in(fits[best]), " +",
                            error_text(interval.upper - value), " -", error_text(value - interval.lower), '\n');
  for (std::size_t k = 0; k < fits.size(); ++k)
    text += concat("  alternative ", k, ": ", value_in(fits[k]), ", NLL with penalty ", decimals(rises[k], 3),
                   " above the best", fits[k].valid() ? "" : "; INVALID: ", fits[k].message(), '\n');
  return text;
}

} // namespace fusefit
