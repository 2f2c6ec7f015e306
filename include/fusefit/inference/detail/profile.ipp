#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/inference/detail/outline.hpp>
#include <fusefit/inference/detail/probability.hpp>
#include <fusefit/inference/detail/scan.hpp>
#include <fusefit/inference/profile.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE profile_bounds profile_interval(const likelihood& like, const fit_result& result, const parameter& p,
                                               double rise) {
  if (!(rise > 0 && std::isfinite(rise)))
    throw usage_error(detail::concat("the rise of a profile interval must be above 0, but is ", rise));
  detail::profiler profile = detail::profiler_of(like, result, {p});
  const detail::crossing lower = detail::interval_end(profile, result, -1, rise);
  const detail::crossing upper = detail::interval_end(profile, result, 1, rise);
  return {lower.point.at.front(), upper.point.at.front(), lower.at_limit, upper.at_limit,
          lower.valid && upper.valid};
}

FUSEFIT_INLINE double upper_limit(const likelihood& like, const fit_result& result, const parameter& p,
                                  double confidence) {
  detail::demand_probability(confidence, 0.5, "the confidence of an upper limit");
  const double chi_square = detail::chi_square_at_tail(std::log(2 * (1 - confidence)), 1);
  detail::profiler profile = detail::profiler_of(like, result, {p});
  const detail::crossing end = detail::interval_end(profile, result, 1, chi_square / 2);
  return end.valid ? end.point.at.front() : detail::not_a_number;
}

FUSEFIT_INLINE profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p,
                                 const std::vector<double>& values) {
  const double origin = detail::shown_origin(result, p);
  std::vector<double> held;
  for (const double value : values) {
    if (detail::shows_limit(p, {origin + value, origin + value})) detail::refuse_to_unblind(p);
    detail::check_value(p, held.emplace_back(origin + value));
  }
  return detail::scan_at(like, result, p, held, origin);
}

FUSEFIT_INLINE profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p) {
  detail::demand_valid(result, "a scan");
  const likelihood best = detail::at_result(like, result);
  // A limit that is an impossible point, such as a width of 0, gives way to its neighbourhood.
  const auto end_at = [&](double errors) {
    const double end = std::clamp(result[p].value + errors * result[p].error, p.min(), p.max());
    const bool on_limit = end == p.min() || end == p.max();
    return on_limit && likelihood{best}.set(p, end).nll() == detail::infinity
               ? std::lerp(end, result[p].value, 1e-3)
               : end;
  };
  if (detail::shows_limit(p, {result[p].value - 3 * result[p].error, result[p].value + 3 * result[p].error}))
    detail::refuse_to_unblind(p);
  return detail::scan_at(like, result, p, detail::scan_values({end_at(-3), end_at(3)}),
                         detail::shown_origin(result, p));
}

FUSEFIT_INLINE profile_contour contour(const likelihood& like, const fit_result& result, const parameter& x,
                                       const parameter& y, const contour_options& options) {
  detail::demand_probability(options.probability, 0, "the probability of a contour");
  if (x == y || options.points < 3)
    throw usage_error("a contour needs two different parameters and at least three points");
  if (result.weighted() || result.errors_from() == error_method::sandwich)
    throw usage_error("a weighted NLL, or one with sandwich errors, gives no contour with the right coverage: use "
                      "the covariance");
  detail::profiler profile = detail::profiler_of(like, result, {x, y});
  const double rise = -std::log1p(-options.probability);
  const detail::ellipse guess{{result[x].value, result[y].value},
                              {std::sqrt(2 * rise) * result[x].error, std::sqrt(2 * rise) * result[y].error},
                              result.correlation(x, y)};
  const double x0 = detail::shown_origin(result, x);
  const double y0 = detail::shown_origin(result, y);
  profile_contour curve{detail::shown_name(x), detail::shown_name(y), result[x].value - x0, result[y].value - y0,
                        options.probability};
  curve.valid = !detail::moves_step(result, x) && !detail::moves_step(result, y);
  for (const detail::crossing& found : detail::outline{profile, rise}.trace(guess, options.points)) {
    for (std::size_t i = 0; const parameter& p : {x, y})
      if (const double at = found.point.at[i++]; detail::shows_limit(p, {at, at})) detail::refuse_to_unblind(p);
    curve.points.push_back({found.point.at[0] - x0, found.point.at[1] - y0, found.at_limit});
    curve.valid = curve.valid && found.valid && !found.beyond_gap;
  }
  return curve;
}

FUSEFIT_INLINE ratio_test likelihood_ratio_test(const fit_result& null, const fit_result& wider) {
  detail::demand_valid(null, "a likelihood-ratio test");
  detail::demand_valid(wider, "a likelihood-ratio test");
  if (null.events() != wider.events())
    throw usage_error(detail::concat("the two fits have ", null.events(), " and ", wider.events(), " events"));
  if (null.weighted() || wider.weighted()) throw usage_error("Wilks' theorem does not hold for a weighted NLL");
  if (wider.parameters().size() <= null.parameters().size())
    throw usage_error("the second fit must have more free parameters than the first");
  const double statistic = 2 * (null.nll() - wider.nll());
  if (statistic < -0.01)
    throw usage_error(
        "the wider fit has the higher NLL: it does not contain the null hypothesis, or missed its minimum");
  const std::size_t degrees = wider.parameters().size() - null.parameters().size();
  const double log_p = detail::log_chi_square_tail(statistic, degrees);
  return {statistic, degrees, std::exp(log_p), std::sqrt(detail::chi_square_at_tail(log_p, 1))};
}

} // namespace fusefit
