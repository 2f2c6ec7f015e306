#pragma once

#include <fusefit/math/detail/lookups.hpp>
#include <fusefit/math/detail/plain.hpp>
#include <fusefit/math/functions.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace fusefit::detail {

/// A histogram's bins, each as high as its content over its width.
struct bin_heights {
  const lookup_table& edges;
  const lookup_table& contents;

  double operator[](std::size_t bin) const { return contents[bin] / (edges[bin + 1] - edges[bin]); }

  [[nodiscard]] plain at(plain x) const { return (*this)[find_bin(edges, x.value)]; }

  [[nodiscard]] expression at(const expression& x) const {
    lookup_table heights(contents.size());
    for (std::size_t bin = 0; bin < heights.size(); ++bin) heights[bin] = (*this)[bin];
    return entry_of(share_table(std::move(heights)), bin_of(share_table(edges), x));
  }

  [[nodiscard]] double integral(double lo, double hi) const {
    double sum = 0;
    for (std::size_t bin = 0; bin < contents.size(); ++bin)
      sum += (*this)[bin] * std::max(0.0, std::min(hi, edges[bin + 1]) - std::max(lo, edges[bin]));
    return sum;
  }
};

} // namespace fusefit::detail
