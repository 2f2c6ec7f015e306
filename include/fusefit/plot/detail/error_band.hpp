#pragma once

#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/plot/detail/chart.hpp>

#include <Eigen/Core>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A band of so many errors about a curve. `curve_with(setting)` gives that curve for another value of one of the
/// `parameters`. Its slopes are differences over a small share of each error, which stay within the limits.
template <std::invocable<setting> Curve>
series error_band(series curve, double errors, const std::vector<parameter>& parameters, const fit_result& result,
                  Curve curve_with) {
  if (!(errors > 0 && std::isfinite(errors)))
    throw usage_error(concat("a band is a positive number of errors wide, not ", errors));
  demand_valid(result, "an error band");
  std::vector<Eigen::Index> rows;
  std::vector<std::vector<double>> slopes;
  for (const parameter& p : parameters) {
    if (result[p].fixed || !(result[p].error > 0)) continue;
    const double step = 0.01 * result[p].error;
    const interval moved{max(result[p].value - step, p.min()), min(result[p].value + step, p.max())};
    const std::vector<mark> below = curve_with(setting{p, moved.lo});
    rows.push_back(row_of(result, p));
    std::vector<double>& slope = slopes.emplace_back();
    for (const mark& above : curve_with(setting{p, moved.hi}))
      slope.push_back((above.y - below[slope.size()].y) / moved.width());
  }
  for (std::size_t k = 0; mark & m : curve.marks) {
    double variance = 0;
    for (std::size_t i = 0; i < rows.size(); ++i)
      for (std::size_t j = 0; j < rows.size(); ++j)
        variance += slopes[i][k] * slopes[j][k] * result.covariance()(rows[i], rows[j]);
    const double half = errors * std::sqrt(max(variance, 0.0));
    m.along = {m.y - half, m.y + half};
    ++k;
  }
  return {concat("±", errors, " σ"), series::style::band, curve.colour, std::move(curve.marks)};
}

} // namespace fusefit::detail
