#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/projection.hpp>
#include <fusefit/plot/fit_plot.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The bins of one projection, for each strip of another observable.
struct binned_strips {
  std::vector<projected_bin> bins;
  std::vector<interval> strips; ///< of each bin

  binned_strips(const projection& view, std::size_t count, const observable& across, std::size_t strip_count) {
    const std::vector<double> edges = projection::edges_of(span_of(across), strip_count);
    for (std::size_t i = 0; i < strip_count; ++i) {
      windows parts = parts_inside(across, {edges[i], edges[i + 1]});
      if (parts.empty()) continue;
      // An event on an edge belongs to the strip above it.
      if (i + 1 < strip_count && !parts_inside(across, {edges[i + 1], edges[i + 2]}).empty() &&
          parts.back().hi == edges[i + 1])
        parts.back().hi = std::nextafter(parts.back().hi, -infinity);
      append(bins, view.within(across.within(parts)).bins(count));
      strips.resize(bins.size(), {edges[i], edges[i + 1]});
    }
  }
};

} // namespace detail

FUSEFIT_INLINE figure plot(const any_model& model, const dataset& data, const fit_result& result,
                           const observable& x, const observable& y, const map_options& options) {
  using namespace detail;
  if (options.x_bins > 1000 || options.y_bins > 1000)
    throw usage_error(
        concat("a map has at most 1000 bins along each side, not ", std::max(options.x_bins, options.y_bins)));
  check_cuts(*model.tree(), {x, y});
  if (is_category(x) || is_category(y))
    throw usage_error("a map needs two continuous observables: show the states of a category with cuts");
  // A sample is binned in one pass, so its observable goes along the strips.
  const bool along_y =
      sampled_shape_of(*model.tree(), x) == nullptr && sampled_shape_of(*model.tree(), y) != nullptr;
  const binned_strips found{projection{model, data, result, along_y ? y : x, options.cuts},
                            along_y ? options.y_bins : options.x_bins, along_y ? x : y,
                            along_y ? options.x_bins : options.y_bins};
  const std::vector<double> pulls = pulls_of(found.bins, data.weighted());

  chart shown{.title = options.title,
              .x = {.label = with_unit(x.label(), x.unit()), .range = span_of(x)},
              .y = {.label = with_unit(y.label(), y.unit()), .range = span_of(y)},
              .maps = {{"Data"}, {"Model"}, {"Pull", {-4, 4}}}};
  const bool hidden = is_blinded(*model.tree());
  double most = smallest;
  for (std::size_t i = 0; i < pulls.size(); ++i) {
    const projected_bin& bin = found.bins[i];
    const bool is_blank = bin.expected == 0 && bin.squares() == 0;
    for (std::size_t m = 0; const double value : {bin.observed, bin.expected, pulls[i]})
      shown.maps[m++].cells.push_back(
          {along_y ? found.strips[i] : bin.edges, along_y ? bin.edges : found.strips[i], value, is_blank});
    most = std::max({most, bin.observed, hidden ? 0 : bin.expected});
  }
  shown.maps[0].range = shown.maps[1].range = {0, most > smallest ? most : 1};
  if (hidden) shown.maps.erase(shown.maps.begin() + 1);
  return figure{std::move(shown)};
}

} // namespace fusefit
