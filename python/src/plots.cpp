// Figures, and their numbers as arrays.
#include "functions.hpp"

namespace fusefit::python {

/// The columns of a figure's CSV, for one series or map.
struct plotted {
  std::string name;
  std::string kind;
  std::vector<double> x{}, x_low{}, x_high{}, y{}, y_low{}, y_high{}, value{};

  void add(const detail::mark& point) {
    x.push_back(point.x);
    x_low.push_back(point.across.lo);
    x_high.push_back(point.across.hi);
    y.push_back(point.y);
    y_low.push_back(point.along.lo);
    y_high.push_back(point.along.hi);
  }
};

FUSEFIT_RECORD(plotted, "Series", name, kind, x, x_low, x_high, y, y_low, y_high, value);

namespace {

using style = detail::series::style;

const char* kind_of(style look) {
  if (look == style::points || look == style::limits) return look == style::points ? "points" : "limits";
  if (look == style::line || look == style::dashed) return "line";
  return look == style::bars ? "bars" : "band";
}

/// A NaN parts the pieces of a line, as Matplotlib has it.
plotted arrays_of(const detail::series& layer) {
  plotted arrays{layer.name, kind_of(layer.look)};
  for (const detail::mark& point : layer.marks) {
    if (point.starts_piece && !arrays.x.empty()) arrays.add({detail::not_a_number, detail::not_a_number});
    arrays.add(point);
  }
  return arrays;
}

plotted arrays_of(const detail::colour_map& map) {
  plotted arrays{map.name, "map"};
  for (const auto& cell : map.cells) {
    arrays.add({cell.across.middle(), cell.along.middle(), cell.across, cell.along});
    arrays.value.push_back(cell.value);
  }
  return arrays;
}

std::vector<plotted> series_of(const figure& drawn) {
  const detail::chart& chart = drawn.shown();
  std::vector<plotted> all;
  for (const detail::colour_map& map : chart.maps) all.push_back(arrays_of(map));
  for (const auto* const layers : {&chart.layers, &chart.undrawn})
    for (const detail::series& layer : *layers)
      if (layer.look != style::guide) all.push_back(arrays_of(layer));
  if (chart.pulls) all.push_back(arrays_of(*chart.pulls));
  return all;
}

template <std::movable Shown>
figure titled(const Shown& shown, const std::string& title) {
  return plot(shown, title);
}

template <std::movable Data>
figure projected(const any_model& model, const Data& data, const fit_result& result, const observable& x,
                 const plot_options& options) {
  return plot(model, data, result, x, options);
}

} // namespace

void add_plots(function_table& table) {
  table.slow("plot#Dataset", projected<dataset>);
  table.slow("plot#BinnedData", projected<binned_data>);
  table.slow("plot#maps", [](const any_model& model, const dataset& data, const fit_result& result,
                             const observable& x, const observable& y,
                             const map_options& options) { return plot(model, data, result, x, y, options); });
  table.quick("plot#ToyResults", [](const toy_results& study, const parameter& p, const std::string& title) {
    return plot(study, p, title);
  });
  table.quick("plot#ProfileScan", titled<profile_scan>);
  table.quick("plot#ProfileContour", titled<profile_contour>);
  table.quick("plot#contours", titled<std::vector<profile_contour>>);
  table.quick("plot#ProfileEnvelope", titled<profile_envelope>);
  table.quick("plot#ImpactTable", titled<impact_table>);
  table.quick("plot#ClsResult", titled<cls_result>);
  table.quick("plot#LimitCurve", titled<limit_curve>);
  table.quick("plot#DiscoveryCurve", titled<discovery_curve>);
  table.quick("plot#HypothesisTest", titled<hypothesis_test>);
  table.quick("plot#ClsPoint", titled<hypothesis_test>);
  table.slow("plot_efficiency", plot_efficiency);
  table.slow("plot_asymmetry", plot_asymmetry);
  table.slow("Figure.svg", &figure::svg);
  table.slow("Figure.csv", &figure::csv);
  table.slow("Figure.save", &figure::save);
  table.quick("Figure.series", series_of);
}

} // namespace fusefit::python
