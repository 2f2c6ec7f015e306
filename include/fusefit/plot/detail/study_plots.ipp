#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/plot/detail/error_bars.hpp>
#include <fusefit/plot/detail/profile_chart.hpp>
#include <fusefit/plot/study_plots.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE figure plot(const profile_scan& profile, const std::string& title) {
  return figure{detail::profile_chart(profile, "Profile", 1, title)};
}

FUSEFIT_INLINE figure plot(const std::vector<profile_contour>& contours, const std::string& title) {
  using namespace detail;
  if (contours.empty()) throw usage_error("there is no contour to plot");
  const profile_contour& first = contours.front();
  chart shown{title,
              {first.x_name},
              {first.y_name},
              {{"Best fit", series::style::points, 0, {{first.x_best, first.y_best}}}}};
  for (const profile_contour& region : contours) {
    if (region.x_name != first.x_name || region.y_name != first.y_name)
      throw usage_error("the contours of one plot need the same two parameters");
    series& curve = shown.layers.emplace_back(
        series{concat(significant(100 * region.probability, 3), " %", region.valid ? "" : " (not valid)"),
               series::style::line, shown.layers.size()});
    for (const contour_point& point : region.points) curve.marks.push_back({point.x, point.y});
    if (!curve.marks.empty()) curve.marks.push_back(curve.marks.front());
  }
  return figure{std::move(shown)};
}

FUSEFIT_INLINE figure plot(const profile_contour& region, const std::string& title) {
  return plot(std::vector{region}, title);
}

FUSEFIT_INLINE figure plot(const toy_results& study, const parameter& p, const std::string& title) {
  using namespace detail;
  constexpr double reach = 5;
  constexpr double width = 0.25;
  const std::vector<double> pulls = study.pulls(p);
  std::vector<double> counts(static_cast<std::size_t>(2 * reach / width));
  std::size_t beyond = 0;
  for (const double pull : pulls) {
    if (std::abs(pull) < reach)
      ++counts[std::min(counts.size() - 1, static_cast<std::size_t>((pull + reach) / width))];
    else
      ++beyond;
  }
  series points{concat(study.size(), " toys, ", study.failed(), " failed",
                       beyond == 0 ? "" : concat(", ", beyond, " beyond ±5")),
                series::style::points};
  for (const double count : counts) {
    const double lo = -reach + width * static_cast<double>(points.marks.size());
    points.marks.push_back(data_mark({{lo, lo + width}, count, count}, false));
  }
  const auto bell = [&](std::string name, series::style look, std::size_t colour, double mean, double sigma) {
    series curve{std::move(name), look, colour};
    for (int i = -100; i <= 100; ++i) {
      const double x = reach * i / 100;
      curve.marks.push_back({x, static_cast<double>(pulls.size()) * width *
                                    std::exp(-0.5 * std::pow((x - mean) / sigma, 2)) / (sigma * sqrt_2 * sqrt_pi)});
    }
    return curve;
  };
  const spread found = study.pull(p);
  chart shown{title,
              {.label = "Pull of " + p.name(), .range = interval{-reach, reach}},
              {.label = "Toys / 0.25", .from_zero = true},
              {points}};
  if (found.width > 0)
    shown.layers.push_back(bell(concat("μ = ", decimals(found.mean, 2), " ± ", decimals(found.mean_error, 2),
                                       ", σ = ", decimals(found.width, 2), " ± ", decimals(found.width_error, 2)),
                                series::style::line, 1, found.mean, found.width));
  shown.layers.push_back(bell("Unit Gaussian", series::style::dashed, 2, 0, 1));
  return figure{std::move(shown)};
}

} // namespace fusefit
