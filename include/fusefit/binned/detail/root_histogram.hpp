#pragma once

#include <fusefit/binned/binned_data.hpp>

#include <TAxis.h>
#include <TH1.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline std::vector<binning> axes_of(const TH1& histogram, const std::vector<observable>& observables) {
  for (const char* const kind : {"TProfile", "TProfile2D", "TProfile3D", "TH2Poly"})
    if (histogram.InheritsFrom(kind)) throw data_error(concat("a ", kind, " has no counts on a grid of bins"));
  if (std::ssize(observables) != histogram.GetDimension())
    throw data_error(
        concat("it has ", histogram.GetDimension(), " axes, but ", observables.size(), " observables were given"));
  std::vector<binning> axes;
  for (const observable& x : observables) {
    const TAxis& axis = *std::array{histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()}[axes.size()];
    std::vector<double> edges;
    for (int bin = 1; bin <= axis.GetNbins(); ++bin) edges.push_back(axis.GetBinLowEdge(bin));
    edges.push_back(axis.GetXmax());
    axes.emplace_back(x, std::move(edges));
  }
  return axes;
}

/// Errors start with the `name`.
inline binned_data bins_of(const TH1& histogram, const std::vector<observable>& observables,
                           const std::string& name) try {
  const_cast<TH1&>(histogram).BufferEmpty(); // as reading a bin does, but this may still choose the edges
  const std::vector<binning> axes = axes_of(histogram, observables);
  std::vector<double> contents;
  std::vector<double> variances;
  double outside = 0;
  double outside_variance = 0;
  bool weighted = false;
  const auto last = [&](std::size_t a) { return a < axes.size() ? static_cast<int>(axes[a].edges.size()) : 0; };
  for (int x = 0; x <= last(0); ++x)
    for (int y = 0; y <= last(1); ++y)
      for (int z = 0; z <= last(2); ++z) {
        const int bin = histogram.GetBin(x, y, z);
        const double content = histogram.GetBinContent(bin);
        const double variance = histogram.GetSumw2N() != 0 ? histogram.GetSumw2()->GetAt(bin) : content;
        if (histogram.IsBinUnderflow(bin) || histogram.IsBinOverflow(bin)) {
          outside += std::abs(content);
          outside_variance += std::abs(variance);
          continue;
        }
        contents.push_back(content);
        variances.push_back(variance);
        weighted = weighted || std::abs(variance - content) > 1e-6 * std::abs(content); // one may be a float
      }
  bin_table table = *(weighted ? binned_data{axes, contents, variances} : binned_data{axes, contents}).table();
  table.dropped += events_worth(outside, outside_variance);
  return binned_data{std::move(table)};
} catch (const data_error& fault) {
  throw data_error(concat(name, ": ", fault.what()));
}

} // namespace fusefit::detail
