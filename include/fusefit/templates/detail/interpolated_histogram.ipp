#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/shapes/detail/edges.hpp>
#include <fusefit/templates/detail/bin_spline.hpp>
#include <fusefit/templates/detail/grid_shape.hpp>
#include <fusefit/templates/detail/sample_columns.hpp>
#include <fusefit/templates/interpolated_histogram.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Along one axis.
inline constexpr std::size_t most_histogram_bins = std::size_t{1} << 20U;

/// Checks a histogram's axes and options, and then makes its density from any contents.
class histogram_maker {
public:
  histogram_maker(const std::vector<binning>& axes, const histogram_options& options)
      : declared_{.name = "interpolated_histogram", .arguments = {static_cast<double>(options.order)}},
        options_(options) {
    for (const binning& axis : axes) declared_.over.push_back(axis.x);
    node_ = grid_node(declared_);
    if (options.order < 0 || options.order > 2) refuse("the order must be 0, 1 or 2, but is ", options.order);
    for (const binning& axis : axes) {
      check_edges(axis);
      declared_.tables.push_back(axis.edges);
      sizes_.push_back(axis.edges.size() - 1);
      cells_ *= sizes_.back();
    }
    if (cells_ > most_grid_cells) refuse("it can have at most ", most_grid_cells, " bins, not ", cells_);
  }

  /// Events beyond the edges are left out.
  [[nodiscard]] lookup_table contents_of(const dataset& sample) const {
    const std::vector<lookup_table>& edges = declared_.tables;
    box spans;
    for (const lookup_table& each : edges) spans.push_back({each.front(), each.back()});
    const sample_columns columns{node_.name, sample, node_.over, spans};
    lookup_table contents(cells_);
    for (std::size_t event = 0; event < columns.size(); ++event) {
      std::size_t cell = 0;
      std::size_t a = 0;
      for (; a < edges.size() && spans[a].contains(columns.values[a][event]); ++a)
        cell = cell * sizes_[a] + find_bin(edges[a], columns.values[a][event]);
      if (a == edges.size()) contents[cell] += columns.weight(event);
    }
    return contents;
  }

  [[nodiscard]] pdf operator()(const lookup_table& contents) const {
    grid_values table = checked(contents);
    std::vector<grid_axis> axes;
    for (std::size_t a = 0; a < sizes_.size(); ++a) {
      const lookup_table& edges = declared_.tables[a];
      const bin_spline spline{static_cast<std::size_t>(options_.order), edges};
      lookup_table heights(sizes_[a]);
      table.change_lines(a, spline.axis().size(), [&](std::span<const double> line, std::span<double> result) {
        for (std::size_t i = 0; i < line.size(); ++i)
          heights[i] = line[i] / ((edges[i + 1] - edges[i]) / spline.axis().length());
        spline(heights, result);
      });
      axes.push_back(spline.axis());
    }
    declaration whole = declared_;
    whole.tables.push_back(contents);
    return pdf{build_function(std::move(whole), {}, grid_shape{node_, axes, std::move(table)}.lowered())};
  }

private:
  [[noreturn]] void refuse(const auto&... why) const { throw model_error(concat(node_.name, ": ", why...)); }

  void check_edges(const binning& axis) const {
    const auto& [x, edges] = axis;
    if (edges.size() < 2 || edges.size() - 1 > most_histogram_bins)
      refuse('\'', x.name(), "' needs from 2 to ", most_histogram_bins + 1, " edges, but has ", edges.size());
    if (const std::string fault = fault_of_edges(edges, "edge", x); !fault.empty())
      refuse("in '", x.name(), "', ", fault);
  }

  /// The contents over the largest of them.
  [[nodiscard]] grid_values checked(const lookup_table& contents) const {
    if (contents.size() != cells_) refuse("it has ", cells_, " bins, but ", contents.size(), " contents");
    grid_values table{sizes_, contents};
    const double top = std::max(std::ranges::max(contents), smallest);
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      const auto place = [&] {
        return join(first_numbers(sizes_.size()), ", ",
                    [&](std::size_t a) { return concat(cell / table.stride(a) % sizes_[a]); });
      };
      if (!std::isfinite(contents[cell]))
        refuse("bin (", place(), ") holds ", contents[cell], ", which is not finite");
      if (contents[cell] < 0 && !options_.clip_negative)
        refuse("bin (", place(), ") holds ", contents[cell],
               ", which is negative: use wider bins, or clip_negative");
      table.values[cell] = std::max(contents[cell], 0.0) / top;
    }
    return table;
  }

  declaration declared_; ///< with the edges as its tables
  histogram_options options_;
  model_node node_;
  std::vector<std::size_t> sizes_;
  std::size_t cells_ = 1;
};

} // namespace detail

FUSEFIT_INLINE binning::binning(observable of, std::size_t bins) : x(std::move(of)) {
  if (bins == 0 || bins > detail::most_histogram_bins)
    throw model_error(detail::concat("the number of bins in '", x.name(), "' must be from 1 to ",
                                     detail::most_histogram_bins, ", but is ", bins));
  edges = detail::equal_edges({x.min(), x.max()}, bins);
}

FUSEFIT_INLINE pdf interpolated_histogram(const std::vector<binning>& axes, const std::vector<double>& contents,
                                          const histogram_options& options) {
  return detail::histogram_maker{axes, options}(contents);
}

FUSEFIT_INLINE pdf interpolated_histogram(const std::vector<binning>& axes, const dataset& sample,
                                          const histogram_options& options) {
  const detail::histogram_maker make{axes, options};
  return make(make.contents_of(sample));
}

} // namespace fusefit
