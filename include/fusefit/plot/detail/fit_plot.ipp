#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/plot/detail/error_band.hpp>
#include <fusefit/plot/detail/fit_chart.hpp>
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
  if (covered == 0 || factor < 1 + 1e-9) return bin;
  const interval span = span_of(parts);
  return {span.middle(), factor * bin.y, span, {factor * bin.along.lo, factor * bin.along.hi}};
}

/// Evenly spaced points, and the quantiles of the events, which crowd into narrow peaks.
inline std::vector<double> curve_points(const projection& view) {
  const observable& x = view.along();
  const std::size_t steps = view.has_costly_curves() ? 160 : 400;
  std::vector<double> points;
  for (const interval window : x.windows()) append(points, projection::edges_of(window, steps));
  std::vector<double> events(view.events()[x].begin(), view.events()[x].end());
  std::ranges::sort(events);
  for (std::size_t i = 0; i < events.size(); i += 4 * events.size() / steps + 1) points.push_back(events[i]);
  std::ranges::sort(points);
  return points;
}

/// The outline of a histogram.
inline std::vector<mark> steps_of(const std::vector<projected_bin>& bins, const projection& view) {
  std::vector<mark> marks;
  for (const projected_bin& bin : bins) {
    const windows parts = view.inside(bin.edges);
    const double height = as_whole_bin({0, bin.expected, bin.edges}, parts).y;
    for (const interval part : is_category(view.along()) && !parts.empty() ? windows{bin.edges} : parts)
      add_step(marks, part, height);
  }
  return marks;
}

/// The curve of a part of a model, in events for each bin of this width.
inline std::vector<mark> curve_of(const component& part, const projection& view, double width) {
  const auto bins = static_cast<std::size_t>(std::round(view.range().width() / width));
  if (view.is_sampled() || is_category(view.along()))
    return steps_of(view.expectation(*part.model, part.weight, bins), view);
  const std::vector<double> at = curve_points(view);
  const std::vector<double> density = view.density(*part.model, part.weight, at);
  std::vector<mark> marks;
  for (std::size_t i = 0; i < at.size(); ++i)
    marks.push_back({.x = at[i],
                     .y = density[i] * width,
                     .starts_piece = i > 0 && !view.along().contains(std::midpoint(at[i - 1], at[i]))});
  return marks;
}

/// The part of x that lies in the windows of its namesake among some observables.
inline observable common_part(const observable& x, const std::vector<observable>& others) {
  if (!has_name(others, x) || is_category(x)) return x;
  windows parts;
  for (const interval window : x.windows())
    append(parts, parts_inside(others[index_of_name(others, x.name())], window));
  if (parts.empty())
    throw usage_error(
        concat("there is nothing to plot: ", range_text(x), " lies outside the range of '", x.name(), '\''));
  return x.within(parts);
}

/// A fit along x: as it was made, where there are events, and over all of x. They differ for a fit to sidebands.
struct fit_views {
  projection fitted, with_events, whole;
  bool is_continued = false;
};

inline fit_views views_of(const any_model& model, const dataset& data, const fit_result& result,
                          const observable& x, const plot_options& options) {
  const std::vector<observable>& over = model.tree()->over;
  const observable inside = common_part(x, over);
  const auto chosen = [&](const dataset& events) {
    return selection{model.tree(), events, options.cuts, options.where};
  };
  if (inside == x) {
    const projection view{chosen(data), result, x};
    return {view, view, view};
  }
  const projection fitted{chosen(data.within({over[index_of_name(over, x.name())]})), result, inside};
  const projection with_events = fitted.continued(common_part(x, data.observables()), data.within(options.cuts));
  return {fitted, with_events, with_events.continued(x), true};
}

} // namespace detail

FUSEFIT_INLINE figure plot(const any_model& model, const dataset& data, const fit_result& result,
                           const observable& x, const plot_options& options) {
  using namespace detail;
  const fit_views views = views_of(model, data, result, x, options);
  const projection& view = views.with_events;
  const std::vector<projected_bin> bins = view.bins(options.bins);
  const double width = view.range().width() / static_cast<double>(view.bin_count(options.bins));

  const bool hidden = is_blinded(view.model());
  chart shown =
      chart_of_bins(bins, {x, views.whole.range(), width, data.weighted(), hidden}, options,
                    [&](const mark& bin, std::size_t i) { return as_whole_bin(bin, view.inside(bins[i].edges)); });

  const auto add_curve = [&](const component& part, const projection& of, series::style look) {
    shown.layers.push_back({part.name, look, shown.layers.size(), curve_of(part, of, width)});
  };
  const component all{view.model().label.empty() ? "Fit" : view.model().label, share(view.model())};
  if (!hidden) add_curve(all, views.fitted, series::style::line);
  if (!hidden && views.is_continued) add_curve({"Extrapolated", all.model}, views.whole, series::style::dashed);
  if (!hidden && options.band != 0)
    shown.layers.push_back(
        error_band(shown.layers.back(), options.band, view.parameters(), result,
                   [&](const setting& moved) { return curve_of(all, views.whole.with(moved), width); }));
  if (options.components)
    for (const component& part : components_of(view.model())) add_curve(part, views.whole, series::style::dashed);
  return figure{std::move(shown)};
}

} // namespace fusefit
