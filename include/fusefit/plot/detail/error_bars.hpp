#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/inference/detail/projection.hpp>
#include <fusefit/plot/detail/chart.hpp>

#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// Garwood's central 68.27 % interval for a Poisson mean; Wilson and Hilferty's form of it for large counts.
inline interval poisson_interval(double count) {
  const auto cube = [](double n, double sigmas) {
    return n * std::pow(1 - 1 / (9 * n) + sigmas / (3 * std::sqrt(n)), 3);
  };
  if (count > 200) return {cube(count, -1), cube(count + 1, 1)};
  const double tail = std::erfc(1 / sqrt_2) / 2;
  const auto n = static_cast<std::size_t>(count);
  return {n == 0 ? 0 : chi_square_at_tail(std::log1p(-tail), 2 * n) / 2,
          chi_square_at_tail(std::log(tail), 2 * n + 2) / 2};
}

inline mark data_mark(const projected_bin& bin, bool weighted) {
  const double error = std::sqrt(bin.squares());
  return {bin.edges.middle(), bin.observed, bin.edges,
          weighted ? interval{bin.observed - error, bin.observed + error} : poisson_interval(bin.observed)};
}

inline series pulls_below(const series& points, const std::vector<double>& pulls) {
  series bars{"Pull", series::style::bars, 1};
  for (const mark& point : points.marks) bars.marks.push_back({point.x, pulls[bars.marks.size()], point.across});
  return bars;
}

} // namespace fusefit::detail
