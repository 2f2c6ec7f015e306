#pragma once

#include <fusefit/model/detail/observables.hpp>
#include <fusefit/templates/interpolated_histogram.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Edges that are this share of a bin apart are meant to be the same. One of them may have been a float.
inline constexpr double same_edge = 1e-4;

/// The name under which histogram(binned_data) declares its shape.
inline constexpr const char* template_with_errors = "histogram_with_errors";

/// The number of unweighted events that would be as precise as a sum of weights.
inline std::size_t events_worth(double sum, double squares) {
  constexpr double most = 1e18;
  return squares > 0 ? static_cast<std::size_t>(std::min(std::ceil(sum / squares * sum * (1 - 1e-14)), most)) : 0;
}

/// What a binned_data holds. A *cell* is a bin of the whole table, as opposed to one of an axis.
struct bin_table {
  std::vector<binning> axes;
  std::vector<std::vector<windows>> inside{}; ///< for each axis and bin, its parts that lie in the range
  std::vector<double> contents{};
  std::vector<double> variances{};
  bool weighted = false;
  std::size_t events = 0;
  std::size_t dropped = 0;

  [[nodiscard]] std::size_t cells() const { return contents.size(); }

  [[nodiscard]] std::vector<observable> observables() const {
    std::vector<observable> all;
    for (const binning& axis : axes) all.push_back(axis.x);
    return all;
  }

  [[nodiscard]] std::size_t bin_of(std::size_t cell, std::size_t axis) const {
    for (std::size_t later = axis + 1; later < axes.size(); ++later) cell /= inside[later].size();
    return cell % inside[axis].size();
  }

  [[nodiscard]] interval edges_of(std::size_t bin, std::size_t axis) const {
    return {axes[axis].edges[bin], axes[axis].edges[bin + 1]};
  }

  [[nodiscard]] bool is_inside(std::size_t cell) const {
    for (std::size_t a = 0; a < axes.size(); ++a)
      if (inside[a][bin_of(cell, a)].empty()) return false;
    return true;
  }

  /// Σ w² / Σ |w|, as near as the bins tell.
  [[nodiscard]] double typical_weight() const {
    double sizes = 0;
    double squares = 0;
    for (std::size_t cell = 0; cell < cells(); ++cell) {
      sizes += std::abs(contents[cell]);
      squares += variances[cell];
    }
    return sizes > 0 ? squares / sizes : 1;
  }

  /// "bin 7 (x from 1 to 1.5)".
  [[nodiscard]] std::string name_of(std::size_t cell) const {
    const auto place = [&](std::size_t a) {
      const interval edges = edges_of(bin_of(cell, a), a);
      return concat(axes[a].x.name(), " from ", significant(edges.lo, 12), " to ", significant(edges.hi, 12));
    };
    return concat("bin ", cell, " (", join(first_numbers(axes.size()), ", ", place), ')');
  }
};

} // namespace fusefit::detail
