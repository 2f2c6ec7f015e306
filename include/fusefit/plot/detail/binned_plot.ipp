#pragma once

#include <fusefit/binned/detail/bin_integrals.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/plot/binned_plot.hpp>
#include <fusefit/plot/detail/error_band.hpp>
#include <fusefit/plot/detail/fit_chart.hpp>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The bins of a histogram along one axis, as far as they lie in an observable's windows.
class binned_view {
public:
  binned_view(const bin_table& data, const observable& x)
      : data_(&data), axis_(index_of_name(data.observables(), x.name())) {
    for (std::size_t bin = 0; bin < data.inside[axis_].size(); ++bin)
      if (const windows& parts = data.inside[axis_][bin];
          !parts.empty() && !parts_inside(x, span_of(parts)).empty()) {
        bins_.push_back(bin);
        width_ = std::min(width_, data.edges_of(bin, axis_).width());
      }
    if (bins_.empty()) throw usage_error(concat("there is nothing to plot: no bin lies in ", range_text(x)));
  }

  [[nodiscard]] double width() const { return width_; }
  [[nodiscard]] interval edges(std::size_t i) const { return span_of(data_->inside[axis_][bins_[i]]); }
  [[nodiscard]] interval range() const { return {edges(0).lo, edges(bins_.size() - 1).hi}; }

  /// From a value for each cell to a sum for each bin.
  [[nodiscard]] std::vector<double> sums(const std::vector<double>& of_cells, double factor = 1) const {
    std::vector<double> all(data_->inside[axis_].size());
    for (std::size_t cell = 0; cell < of_cells.size(); ++cell)
      all[data_->bin_of(cell, axis_)] += factor * of_cells[cell];
    std::vector<double> shown;
    for (const std::size_t bin : bins_) shown.push_back(all[bin]);
    return shown;
  }

  /// At the height that it would have in the narrowest bin.
  [[nodiscard]] mark scaled(const mark& whole, std::size_t i) const {
    double covered = 0;
    for (const interval part : data_->inside[axis_][bins_[i]]) covered += part.width();
    const double factor = std::abs(width_ / covered - 1) < 1e-9 ? 1 : width_ / covered;
    return {whole.x, factor * whole.y, whole.across, {factor * whole.along.lo, factor * whole.along.hi}};
  }

  [[nodiscard]] std::vector<mark> steps(const std::vector<double>& heights) const {
    std::vector<mark> marks;
    for (std::size_t i = 0; i < heights.size(); ++i) add_step(marks, edges(i), scaled({0, heights[i]}, i).y);
    return marks;
  }

private:
  const bin_table* data_;
  std::size_t axis_;
  std::vector<std::size_t> bins_;
  double width_ = infinity;
};

} // namespace detail

FUSEFIT_INLINE figure plot(const any_model& model, const binned_data& data, const fit_result& result,
                           const observable& x, const plot_options& options) {
  using namespace detail;
  if (!options.cuts.empty() || options.where)
    throw usage_error("the plot of a histogram takes no cuts: bin the events that pass them");
  const model_node& root = *model.tree();
  check_cuts(root, {x});
  const bin_integrals whole{model.tree(), data.table()};
  const binned_view view{*data.table(), x};
  const parameter_point fitted{model.parameters(), result.settings(model.parameters())};
  const double scale = model.extended() ? 1 : std::accumulate(data.contents().begin(), data.contents().end(), 0.0);

  const std::vector<double> expected = view.sums(whole.at(fitted), scale);
  const std::vector<double> uncertainties =
      view.sums(whole.at(fitted, template_variance{root, *data.table(), whole.cell()}.in_cell), scale * scale);
  const std::vector<double> contents = view.sums(data.contents());
  const std::vector<double> variances = view.sums(data.variances());
  std::vector<projected_bin> bins;
  for (std::size_t i = 0; i < expected.size(); ++i)
    bins.push_back(bin_of_sums(view.edges(i), expected[i], contents[i], variances[i], uncertainties[i]));
  chart shown = chart_of_bins(bins, {x, view.range(), view.width(), data.weighted(), is_blinded(root)}, options,
                              [&](const mark& bin, std::size_t i) { return view.scaled(bin, i); });

  if (!is_blinded(root)) {
    shown.layers.push_back({root.label.empty() ? "Fit" : root.label, series::style::line, 1, view.steps(expected)});
    if (options.band != 0)
      shown.layers.push_back(
          error_band(shown.layers.back(), options.band, fitted.parameters, result, [&](const setting& moved) {
            return view.steps(view.sums(whole.at(fitted.with(moved)), scale));
          }));
  }
  for (const component& part : options.components ? components_of(root) : std::vector<component>{}) {
    const std::vector<double> own = bin_integrals{part.model, data.table()}.at(fitted);
    shown.layers.push_back({part.name, series::style::dashed, shown.layers.size(),
                            view.steps(view.sums(own, scale * fitted.evaluate({part.weight}).front()))});
  }
  return figure{std::move(shown)};
}

} // namespace fusefit
