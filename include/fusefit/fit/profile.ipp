#pragma once

#include <fusefit/fit/profile.hpp>
#include <fusefit/fit/profiler.hpp>
#include <fusefit/math/statistics.hpp>
#include <fusefit/support/linkage.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit {
namespace detail {

inline void demand_probability(double p, double above, const char* what) {
  if (!(p > above && p < 1)) throw usage_error(concat(what, " must lie between ", above, " and 1, but is ", p));
}

} // namespace detail

FUSEFIT_INLINE profile_bounds profile_interval(const likelihood& like, const fit_result& result, const parameter& p,
                                               double rise) {
  if (!(rise > 0 && std::isfinite(rise)))
    throw usage_error(detail::concat("the rise of a profile interval must be above 0, but is ", rise));
  detail::profiler profile{like, result, {p}};
  const double step = std::sqrt(2 * rise) * result[p].error;
  const auto lower = profile.cross({-step}, rise);
  const auto upper = profile.cross({step}, rise);
  return {lower.values.front(), upper.values.front(), lower.at_limit, upper.at_limit, lower.valid && upper.valid};
}

FUSEFIT_INLINE double upper_limit(const likelihood& like, const fit_result& result, const parameter& p,
                                  double confidence) {
  detail::demand_probability(confidence, 0.5, "the confidence of an upper limit");
  const double chi_square = detail::chi_square_at_tail(std::log(2 * (1 - confidence)), 1);
  const auto found =
      detail::profiler{like, result, {p}}.cross({std::sqrt(chi_square) * result[p].error}, chi_square / 2);
  return found.valid ? found.values.front() : detail::not_a_number;
}

FUSEFIT_INLINE profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p,
                                 const std::vector<double>& values) {
  detail::profiler profile{like, result, {p}};
  profile_scan curve{.name = p.name()};
  for (const double value : values) curve.points.push_back(profile.at({value}));
  return curve;
}

FUSEFIT_INLINE profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p) {
  detail::demand_valid(result, "a scan");
  const double lo = std::max(p.min(), result[p].value - 3 * result[p].error);
  const double hi = std::min(p.max(), result[p].value + 3 * result[p].error);
  std::vector<double> values;
  for (int i = 0; i <= 40; ++i) values.push_back(std::lerp(lo, hi, i / 40.0));
  return scan(like, result, p, values);
}

FUSEFIT_INLINE profile_contour contour(const likelihood& like, const fit_result& result, const parameter& x,
                                       const parameter& y, const contour_options& options) {
  detail::demand_probability(options.probability, 0, "the probability of a contour");
  if (x == y || options.points < 3)
    throw usage_error("a contour needs two different parameters and at least three points");
  if (result.weighted() || result.errors_from() == error_method::sandwich)
    throw usage_error("a weighted NLL, or one with sandwich errors, gives no contour with the right coverage: use "
                      "the covariance");
  detail::profiler profile{like, result, {x, y}};
  const double rise = -std::log1p(-options.probability);
  const double rho = result.correlation(x, y);
  profile_contour curve{x.name(), y.name(), result[x].value, result[y].value, options.probability};
  for (std::size_t i = 0; i < options.points; ++i) {
    const double angle = 2 * detail::pi * static_cast<double>(i) / static_cast<double>(options.points);
    const double u = std::sqrt(2 * rise) * std::cos(angle);
    const double v = std::sqrt(2 * rise) * std::sin(angle);
    const auto found =
        profile.cross({result[x].error * u, result[y].error * (rho * u + std::sqrt(1 - rho * rho) * v)}, rise);
    curve.points.push_back({found.values[0], found.values[1], found.at_limit});
    curve.valid = curve.valid && found.valid;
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
