// Datasets and histograms as HS3's data.
#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/hs3/detail/draft.hpp>
#include <fusefit/math/detail/lookups.hpp>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// `weights` may be null.
inline json events_json(const std::vector<observable>& axes, const std::vector<const double*>& columns,
                        const double* weights, std::size_t size) {
  if (size > most_values / (axes.size() + 1))
    refuse_to_save(size, " events are more than the limit of ", most_values, " values allows");
  json data{{"type", "unbinned"}, {"entries", json::array()}};
  for (const observable& x : axes) data["axes"].push_back(axis_json(x));
  json& entries = data["entries"];
  for (std::size_t i = 0; i < size; ++i) {
    json& row = entries.emplace_back(json::array());
    for (std::size_t c = 0; c < axes.size(); ++c)
      row.push_back(is_category(axes[c]) ? json(as_utf8(find_state(axes[c], columns[c][i])->label))
                                         : json(columns[c][i]));
  }
  if (weights != nullptr) data["weights"] = std::vector(weights, weights + size);
  return data;
}

/// Some columns of a dataset.
inline json events_json(const std::vector<observable>& axes, const dataset& events) {
  std::vector<const double*> columns;
  for (const observable& x : axes) columns.push_back(events[x].data());
  json data = events_json(axes, columns, events.weights().data(), events.size());
  if (events.weighted() && events.size() == 0) data["weights"] = json::array();
  return data;
}

/// `edges` takes the place of `nbins`, unless the bins are equal and span the range.
inline json with_edges(json axis, const observable& x, const lookup_table& edges) {
  if (edges == equal_edges({x.min(), x.max()}, edges.size() - 1)) {
    axis["nbins"] = edges.size() - 1;
    return axis;
  }
  axis["edges"] = edges;
  if (edges.front() == x.min() && edges.back() == x.max())
    for (const char* const end : {"min", "max"}) axis.erase(end);
  return axis;
}

inline json bins_json(const bin_table& bins) {
  json data{{"type", "binned"}, {"contents", bins.contents}};
  for (const auto& [x, edges] : bins.axes) data["axes"].push_back(with_edges(axis_json(x), x, edges));
  if (!bins.weighted) return data;
  std::vector<double> errors = bins.variances;
  for (double& error : errors) error = std::sqrt(error);
  data["uncertainty"] = {{"type", "gaussian_uncertainty"}, {"sigma", errors}};
  return data;
}

} // namespace fusefit::detail::hs3
