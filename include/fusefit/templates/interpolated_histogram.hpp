// Histograms in one to three observables as densities: in steps, or interpolated.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit {

/// An observable and its bins: `{x, 20}` or `{x, {0, 1, 2, 5}}`.
struct binning {
  observable x; ///< the observable
  /// Rising, and covering the range. A bin holds its lower edge, and the last its upper one too.
  std::vector<double> edges;

  /// With any edges.
  binning(observable of, std::vector<double> bin_edges) : x(std::move(of)), edges(std::move(bin_edges)) {}

  /// With equal bins over the declared range.
  binning(observable of, std::size_t bins);
};

/// How a histogram becomes a density.
struct histogram_options {
  /// 0 gives steps, and 1 straight lines between the bins' centres. 2 gives parabolas that join without a kink, are
  /// never negative, and keep each bin's content where such a curve can.
  int order = 1;
  bool clip_negative = false; ///< a bin of negative content counts as empty, where it would else be an error
};

/// A density from the contents of bins in one to three observables. The last observable's bin changes fastest
/// along `contents`. Its integrals are exact. Throws model_error for edges or contents that make no density.
pdf interpolated_histogram(const std::vector<binning>& axes, const std::vector<double>& contents,
                           const histogram_options& options = {});

/// The same, with the bins filled by a sample's events and their weights. Throws data_error unless the sample's
/// ranges cover the bins.
pdf interpolated_histogram(const std::vector<binning>& axes, const dataset& sample,
                           const histogram_options& options = {});

} // namespace fusefit
