#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/projection.hpp>
#include <fusefit/shapes/detail/edges.hpp>
#include <fusefit/templates/detail/grid_values.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

[[noreturn]] inline void refuse_bins(const std::string& why) { throw data_error("binned data: " + why); }

/// With the ends of the windows in place of the edges that are next to them.
inline binning checked_axis(binning axis) {
  auto& [x, edges] = axis;
  if (is_category(x)) refuse_bins(concat('\'', x.name(), "' is a category: make a likelihood for each state"));
  if (edges.size() < 2) refuse_bins(concat('\'', x.name(), "' needs 2 edges or more, but has ", edges.size()));
  for (const interval window : x.windows())
    for (const double end : {window.lo, window.hi}) {
      const std::size_t bin = find_bin(edges, end);
      const double margin = same_edge * std::min(edges[bin + 1] - edges[bin], window.width());
      for (double* const edge : {&edges[bin], &edges[bin + 1]})
        if (std::abs(*edge - end) < margin) *edge = end;
    }
  if (const std::string fault = fault_of_edges(edges, "edge", x); !fault.empty())
    refuse_bins(concat("in '", x.name(), "', ", fault));
  return axis;
}

inline bin_table empty_bins(const std::vector<binning>& axes, bool weighted) {
  if (axes.empty() || axes.size() > most_grid_axes)
    refuse_bins(concat("they take 1 to ", most_grid_axes, " observables, not ", axes.size()));
  bin_table table{.axes = {}, .weighted = weighted};
  std::size_t cells = 1;
  for (const binning& given : axes) {
    if (has_name(table.observables(), given.x)) refuse_bins(concat('\'', given.x.name(), "' is listed twice"));
    const auto& [x, edges] = table.axes.emplace_back(checked_axis(given));
    if ((cells *= edges.size() - 1) > most_grid_cells)
      refuse_bins(concat("there can be at most ", most_grid_cells, " bins"));
    std::vector<windows>& parts = table.inside.emplace_back();
    for (std::size_t i = 1; i < edges.size(); ++i) parts.push_back(parts_inside(x, {edges[i - 1], edges[i]}));
  }
  table.contents.resize(cells);
  table.variances.resize(cells);
  return table;
}

/// Nobody knows how many of a bin's events lie on each side of a cut.
inline void demand_whole_bins(const bin_table& table) {
  for (std::size_t a = 0; a < table.axes.size(); ++a)
    for (std::size_t bin = 0; bin < table.inside[a].size(); ++bin) {
      const interval edges = table.edges_of(bin, a);
      if (const windows& parts = table.inside[a][bin]; !parts.empty() && parts.front() != edges)
        refuse_bins(concat("the bin from ", edges.lo, " to ", edges.hi, " lies only partly in the range of '",
                           table.axes[a].x.name(), "', ", range_text(table.axes[a].x),
                           ": end the range on an edge"));
    }
}

inline bin_table filled_bins(bin_table table, const std::vector<double>& contents,
                             const std::vector<double>& variances) {
  demand_whole_bins(table);
  for (const auto* const list : {&contents, &variances})
    if (list->size() != table.cells())
      refuse_bins(concat("there are ", table.cells(), " bins, but ", list->size(),
                         list == &contents ? " contents" : " variances"));
  weight_sums kept;
  weight_sums dropped;
  for (std::size_t cell = 0; cell < table.cells(); ++cell) {
    const double content = contents[cell];
    const double variance = variances[cell];
    const auto refuse = [&](const auto&... why) {
      refuse_bins(concat(table.name_of(cell), " holds ", content, why...));
    };
    if (!std::isfinite(content)) refuse(", which is not finite");
    if (!table.weighted && content < 0) refuse(", but a count cannot be negative");
    if (!(std::isfinite(variance) && (content == 0 ? variance >= 0 : variance > 0)))
      refuse(", and cannot have the variance ", variance);
    const bool is_inside = table.is_inside(cell);
    weight_sums& sums = is_inside ? kept : dropped;
    sums = {sums.sizes + std::abs(content), sums.squares + variance};
    table.contents[cell] = is_inside ? content : 0;
    table.variances[cell] = is_inside ? variance : 0;
  }
  table.events = events_worth(kept.sizes, kept.squares);
  table.dropped = events_worth(dropped.sizes, dropped.squares);
  return table;
}

inline bin_table filled_bins(bin_table table, const dataset& all) {
  const dataset events = all.within(table.observables());
  std::vector<std::size_t> cells(events.size());
  for (const auto& [x, edges] : table.axes)
    for (std::size_t event = 0; const double value : events[x]) {
      cells[event] = cells[event] * (edges.size() - 1) + bin_within(x, edges, value);
      ++event;
    }
  for (std::size_t event = 0; event < events.size(); ++event) {
    const double weight = events.weighted() ? events.weights()[event] : 1;
    table.contents[cells[event]] += weight;
    table.variances[cells[event]] += weight * weight;
  }
  table.events = events.size();
  table.dropped = events.dropped();
  return table;
}

} // namespace detail

FUSEFIT_INLINE binned_data::binned_data(const std::vector<binning>& axes, const std::vector<double>& counts)
    : binned_data(detail::filled_bins(detail::empty_bins(axes, false), counts, counts)) {}

FUSEFIT_INLINE binned_data::binned_data(const std::vector<binning>& axes, const std::vector<double>& contents,
                                        const std::vector<double>& variances)
    : binned_data(detail::filled_bins(detail::empty_bins(axes, true), contents, variances)) {}

FUSEFIT_INLINE binned_data::binned_data(const std::vector<binning>& axes, const dataset& events)
    : binned_data(detail::filled_bins(detail::empty_bins(axes, events.weighted()), events)) {}

FUSEFIT_INLINE pdf histogram(const binned_data& simulated) {
  detail::demand_whole_bins(*simulated.table());
  for (std::size_t cell = 0; const double content : simulated.contents())
    if (++cell; content < 0)
      throw model_error(detail::concat("histogram: ", simulated.table()->name_of(cell - 1),
                                       " of the template holds ", content, ", which is negative: use wider bins"));
  const detail::built_model steps =
      interpolated_histogram(simulated.axes(), simulated.contents(), {.order = 0}).built();
  detail::declaration declared = *steps.declared;
  declared.name = detail::template_with_errors;
  declared.arguments.clear();
  declared.tables.push_back(simulated.variances());
  detail::model_node shape = *steps.lowered;
  shape.name = detail::concat("histogram(", detail::names_in(shape.over), ')');
  shape.bins = simulated.table();
  return pdf{detail::build_function(std::move(declared), {}, detail::share(std::move(shape)))};
}

} // namespace fusefit
