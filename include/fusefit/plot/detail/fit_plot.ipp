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
  const interval span = span_of(parts);
  return {span.middle(), factor * bin.y, span, {factor * bin.along.lo, factor * bin.along.hi}};
}

/// Evenly spaced points, and the quantiles of the events, which crowd into narrow peaks.
inline std::vector<double> curve_points(const observable& x, const projection& view) {
  const std::size_t steps = view.has_costly_curves() ? 160 : 400;
  std::vector<double> points;
  for (const interval window : x.windows()) append(points, projection::edges_of(window, steps));
  std::vector<double> events(view.events()[x].begin(), view.events()[x].end());
  std::ranges::sort(events);
  for (std::size_t i = 0; i < events.size(); i += 4 * events.size() / steps + 1) points.push_back(events[i]);
  std::ranges::sort(points);
  return points;
}

inline std::string component_name(const model_node& sum, std::size_t i) {
  const model_node& term = *sum.children[i];
  if (!term.label.empty()) return term.label;
  return sum.extended && root_of(sum.weights[i]).code == op::parameter ? as_parameter(sum.weights[i]).name()
                                                                       : term.name;
}

struct component {
  std::string name;
  model_tree model;
  expression weight = 1.0;
};

/// The terms of the outermost sum, or else those of a coherent sum, each without its interference.
inline std::vector<component> components_of(const model_node& root) {
  std::vector<component> parts;
  if (root.weights.size() > 1) {
    for (std::size_t i = 0; i < root.weights.size(); ++i)
      parts.push_back({component_name(root, i), root.children[i], root.weights[i]});
    return parts;
  }
  const bool is_species = root.weights.size() == 1;
  const std::vector<model_tree> factors = factors_of(is_species ? root.children.front() : share(root));
  for (std::size_t i = 0; i < factors.size(); ++i)
    for (const named_amplitude& term : factors[i]->amplitudes) {
      std::vector<model_tree> alone = factors;
      alone[i] = with_intensity(*factors[i], term.intensity());
      parts.push_back(
          {term.name, share(plain_product(std::move(alone), false)), is_species ? root.weights.front() : 1.0});
    }
  return parts;
}

/// The outline of a histogram.
inline std::vector<mark> steps_of(const std::vector<projected_bin>& bins, const projection& view) {
  std::vector<mark> marks;
  for (const projected_bin& bin : bins) {
    const windows parts = view.inside(bin.edges);
    const double height = as_whole_bin({0, bin.expected, bin.edges}, parts).y;
    for (const interval part : parts)
      append(marks, {{.x = part.lo, .y = height, .starts_piece = !marks.empty() && marks.back().x < part.lo},
                     {part.hi, height}});
  }
  return marks;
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
  const std::vector<double> pull_of_bin = pulls_of(bins, data.weighted());
  for (const projected_bin& bin : bins) {
    const windows parts = view.inside(bin.edges);
    points.marks.push_back(as_whole_bin(data_mark(bin, data.weighted()), parts));
    expected.marks.push_back(as_whole_bin({bin.edges.middle(), bin.expected, bin.edges}, parts));
    pulls.marks.push_back({points.marks.back().x, pull_of_bin[pulls.marks.size()], points.marks.back().across});
  }
  shown.layers = {points};
  shown.undrawn = {expected};
  if (options.pulls) shown.pulls = pulls;

  const std::vector<double> at = curve_points(x, view);
  const auto add_curve = [&](const component& part, series::style look) {
    series& curve = shown.layers.emplace_back(series{part.name, look, shown.layers.size()});
    if (view.is_sampled()) {
      curve.marks = steps_of(view.expectation(*part.model, part.weight, options.bins), view);
      return;
    }
    const std::vector<double> density = view.density(*part.model, part.weight, at);
    for (std::size_t i = 0; i < at.size(); ++i)
      curve.marks.push_back({.x = at[i],
                             .y = density[i] * width,
                             .starts_piece = i > 0 && !x.contains(std::midpoint(at[i - 1], at[i]))});
  };
  add_curve({view.model().label.empty() ? "Fit" : view.model().label, model.tree()}, series::style::line);
  if (options.components)
    for (const component& part : components_of(view.model())) add_curve(part, series::style::dashed);
  if (options.log_y) shown.y.floor = log_floor(bins);
  return figure{std::move(shown)};
}

} // namespace fusefit
