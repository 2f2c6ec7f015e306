#pragma once

#include <fusefit/error.hpp>
#include <fusefit/inference/profile.hpp>
#include <fusefit/plot/detail/chart.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Its points that did not converge are marked apart.
inline chart profile_chart(const profile_scan& profile, const std::string& name, std::size_t colour,
                           const std::string& title) {
  series curve{name, series::style::line, colour};
  series failed{"Not converged", series::style::points, 2};
  interval range{infinity, -infinity};
  for (const scan_point& point : profile.points) {
    (point.converged ? curve : failed).marks.push_back({point.value, point.delta_nll});
    range = {std::min(range.lo, point.value), std::max(range.hi, point.value)};
  }
  if (!(range.width() > 0)) throw usage_error("a scan needs two different values to be plotted");
  std::ranges::sort(curve.marks, {}, &mark::x);
  chart shown{title,
              {.label = profile.name, .range = range},
              {.label = "ΔNLL", .from_zero = true},
              {curve, guides_at({0.5, 2.0}, range, "1σ and 2σ")}};
  if (!failed.marks.empty()) shown.layers.push_back(failed);
  return shown;
}

} // namespace fusefit::detail
