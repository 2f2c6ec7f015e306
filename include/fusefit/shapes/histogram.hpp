#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/bin_heights.hpp>

#include <cmath>
#include <utility>
#include <vector>

namespace fusefit {
namespace shapes {

/// A template: constant in each bin, in proportion to its content over its width.
struct histogram {
  axis x; ///< the observable
  std::vector<double>
      edges; ///< rising, and covering the range; a bin holds its lower edge, the last its upper one too
  std::vector<double> contents; ///< 0 or more, and one fewer than the edges

  /// With any edges.
  histogram(axis of, std::vector<double> bin_edges, std::vector<double> bin_contents)
      : x(std::move(of)), edges(std::move(bin_edges)), contents(std::move(bin_contents)) {}

  /// With equal bins over the declared range.
  histogram(axis of, std::vector<double> bin_contents);

  /// @cond
  static constexpr std::string_view name = "histogram";

  [[nodiscard]] auto fields() const { return std::tie(x, edges, contents); }

  /// Throws unless the bins are as they must be.
  [[nodiscard]] std::vector<detail::requirement> requirements() const;

  template <real T>
  static detail::exp_form<T> density(const T& x, const std::vector<double>& edges,
                                     const std::vector<double>& contents) {
    return {.factor = detail::bin_heights{edges, contents}.at(x)};
  }

  static double log_integral(double lo, double hi, const std::vector<double>& edges,
                             const std::vector<double>& contents) {
    return std::log(detail::bin_heights{edges, contents}.integral(lo, hi));
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::histogram as a `pdf`.
pdf histogram(const shapes::axis& x, const std::vector<double>& edges, const std::vector<double>& contents);

/// The same, with equal bins over the declared range.
pdf histogram(const shapes::axis& x, const std::vector<double>& contents);

} // namespace fusefit
