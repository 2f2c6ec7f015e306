// Datasets and histograms.
#include "functions.hpp"

namespace fusefit::python {
namespace {

using axes = const std::vector<binning>&;
using numbers = const std::vector<double>&;

/// Each observable has numbers, or else labels. A column holds on to the array that it is given as a temporary.
dataset gather(std::vector<std::tuple<observable, doubles, std::vector<std::string>>> values,
               std::optional<doubles> event_weights, bool is_view) {
  std::vector<column> columns;
  for (auto& [x, array, labels] : values)
    columns.push_back(labels.empty() ? column{x, std::move(array)}
                                     : column{category{detail::known_leaf{x}}, labels});
  if (event_weights) columns.push_back(weights(*std::move(event_weights)));
  return is_view ? dataset::view(columns) : dataset{columns};
}

/// Of a dataset that is no view.
dataset with_dropped(const dataset& events, std::size_t dropped) {
  detail::event_table table = events.table();
  table.columns.clear();
  table.dropped = dropped;
  return dataset{std::move(table)};
}

/// A histogram as it was. That may have bins which lie partly in the range, as only one from events can.
binned_data restored_bins(axes of, numbers contents, numbers variances, bool weighted, std::size_t events,
                          std::size_t dropped) {
  std::vector<observable> over;
  for (const binning& axis : of) over.push_back(axis.x);
  detail::bin_table bins = *binned_data{of, dataset{detail::event_table{over, false}}}.table();
  if (contents.size() != bins.cells() || variances.size() != bins.cells())
    throw data_error("the pickle of a histogram is damaged");
  return binned_data{{bins.axes, bins.inside, contents, variances, weighted, events, dropped}};
}

void add_datasets(function_table& table) {
  table.slow("Dataset", gather);
  table.slow("Dataset#dropped", with_dropped);
  table.quick("Dataset.size", &dataset::size);
  table.quick("Dataset.dropped", &dataset::dropped);
  table.quick("Dataset.is_view", &dataset::is_view);
  table.quick("Dataset.weighted", &dataset::weighted);
  table.quick("Dataset.observables", &dataset::observables);
  table.quick("Dataset.sum_of_weights", &dataset::sum_of_weights);
  table.quick("Dataset.__getitem__",
              [](const dataset& data, const observable& x) { return view_of(data[x], data); });
  table.quick("Dataset.weights",
              [](const dataset& data) { return data.weighted() ? view_of(data.weights(), data) : nb::none(); });
  table.slow("Dataset.within",
             [](const dataset& data, const std::vector<observable>& narrower) { return data.within(narrower); });
  table.slow("Dataset.within#region",
             [](const dataset& data, const condition& region) { return data.within(region); });
  table.slow("Dataset.with_weights",
             [](const dataset& data, const doubles& values) { return data.with_weights(values); });
  table.slow("read_csv", [](const std::filesystem::path& file, const std::vector<observable>& over,
                            const csv_options& options) { return read_csv(file, over, options); });
  table.slow("generate", generate);
  table.slow("log_density", log_density);
}

void add_histograms(function_table& table) {
  table.quick("BinnedData", [](axes of, numbers contents, const std::optional<std::vector<double>>& variances) {
    return variances ? binned_data{of, contents, *variances} : binned_data{of, contents};
  });
  table.slow("BinnedData#events", [](axes of, const dataset& events) { return binned_data{of, events}; });
  table.quick("BinnedData#restored", restored_bins);
  table.quick("BinnedData#worth", detail::events_worth);
  table.quick("BinnedData.axes", [](const binned_data& data) {
    std::vector<std::pair<observable, std::vector<double>>> all;
    for (const auto& [x, edges] : data.axes()) all.emplace_back(x, edges);
    return all;
  });
  table.quick("BinnedData.contents", &binned_data::contents);
  table.quick("BinnedData.variances", &binned_data::variances);
  table.quick("BinnedData.weighted", &binned_data::weighted);
  table.quick("BinnedData.events", &binned_data::events);
  table.quick("BinnedData.dropped", &binned_data::dropped);
}

} // namespace

void add_data(function_table& table) {
  add_datasets(table);
  add_histograms(table);
}

} // namespace fusefit::python
