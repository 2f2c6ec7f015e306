#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/plot/detail/error_bars.hpp>
#include <fusefit/plot/fit_plot.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// A bin that reaches into a gap between windows is drawn over its `parts` inside them, at the height of a whole
/// one.
inline mark as_whole_bin(const mark& bin, const windows& parts) {
  double covered = 0;
  for (const interval part : parts) covered += part.width();
  const double factor = bin.across.width() / covered;
  if (parts.empty() || factor < 1 + 1e-9) return bin;
  const interval span{parts.front().lo, parts.back().hi};
  return {span.middle(), factor * bin.y, span, {factor * bin.along.lo, factor * bin.along.hi}};
}

/// Evenly spaced points, and the quantiles of the events, which crowd into narrow peaks.
inline std::vector<double> curve_points(const observable& x, const projection& view) {
  std::vector<double> points;
  for (const interval window : x.windows())
    for (int i = 0; i <= 400; ++i) points.push_back(std::lerp(window.lo, window.hi, i / 400.0));
  std::vector<double> events(view.events()[x].begin(), view.events()[x].end());
  std::ranges::sort(events);
  for (std::size_t i = 0; i < events.size(); i += events.size() / 100 + 1) points.push_back(events[i]);
  std::ranges::sort(points);
  return points;
}

inline std::string component_name(const model_node& sum, std::size_t i) {
  const model_node& term = *sum.children[i];
  if (!term.label.empty()) return term.label;
  return sum.extended && root_of(sum.weights[i]).code == op::parameter ? as_parameter(sum.weights[i]).name()
                                                                       : term.name;
}

/// A logarithmic axis ends a little below the least count, whatever the components fall to.
inline double log_floor(const std::vector<projected_bin>& bins) {
  double least = infinity;
  for (const projected_bin& bin : bins)
    if (bin.observed > 0) least = std::min(least, bin.observed);
  return std::isfinite(least) ? least / 5 : 0.1;
}

} // namespace detail

FUSEFIT_INLINE figure plot(const any_model& model, const dataset& data, const fit_result& result,
                           const observable& x, const plot_options& options) {
  using namespace detail;
  const projection view{model, data, result, x, options.cuts};
  const std::vector<projected_bin> bins = view.bins(options.bins);
  const double width = view.range().width() / static_cast<double>(options.bins);
  chart shown{.title = options.title,
              .x = {.label = with_unit(x.label(), x.unit()), .range = view.range()},
              .y = {.label = concat(data.weighted() ? "Weighted events" : "Events", " / ", significant(width, 3),
                                    x.unit().empty() ? "" : " ", x.unit()),
                    .logarithmic = options.log_y,
                    .from_zero = true}};

  series points{"Data", series::style::points};
  series expected{"Expected"};
  series pulls{"Pull", series::style::bars, 1};
  const std::vector<residual> residuals = residuals_of(bins);
  for (const projected_bin& bin : bins) {
    const windows parts = view.inside(bin.edges);
    points.marks.push_back(as_whole_bin(data_mark(bin, data.weighted()), parts));
    expected.marks.push_back(as_whole_bin({bin.edges.middle(), bin.expected, bin.edges}, parts));
    const double pull = data.weighted() ? residuals[pulls.marks.size()].pull() : deviance_pull(bin);
    pulls.marks.push_back({points.marks.back().x, pull, points.marks.back().across});
  }
  shown.layers = {points};
  shown.undrawn = {expected};
  if (options.pulls) shown.pulls = pulls;

  const std::vector<double> at = curve_points(x, view);
  const auto add_curve = [&](std::string name, series::style look, const model_node& part,
                             const expression& weight) {
    series& curve = shown.layers.emplace_back(series{std::move(name), look, shown.layers.size()});
    const std::vector<double> density = view.density(part, weight, at);
    for (std::size_t i = 0; i < at.size(); ++i)
      curve.marks.push_back({.x = at[i],
                             .y = density[i] * width,
                             .starts_piece = i > 0 && !x.contains(std::midpoint(at[i - 1], at[i]))});
  };
  const model_node& root = view.model();
  add_curve(root.label.empty() ? "Fit" : root.label, series::style::line, root, 1.0);
  if (options.components && root.weights.size() > 1)
    for (std::size_t i = 0; i < root.weights.size(); ++i)
      add_curve(component_name(root, i), series::style::dashed, *root.children[i], root.weights[i]);
  if (options.log_y) shown.y.floor = log_floor(bins);
  return figure{std::move(shown)};
}

} // namespace fusefit
