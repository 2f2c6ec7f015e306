#pragma once

#include <fusefit/math/detail/plain.hpp>
#include <fusefit/math/functions.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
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
    const expression bin = record(op::bin, {x}, {std::make_shared<const lookup_table>(edges)});
    return record(op::entry, {bin}, {std::make_shared<const lookup_table>(std::move(heights))});
  }

  [[nodiscard]] double integral(double lo, double hi) const {
    double sum = 0;
    for (std::size_t bin = 0; bin < contents.size(); ++bin)
      sum += (*this)[bin] * std::max(0.0, std::min(hi, edges[bin + 1]) - std::max(lo, edges[bin]));
    return sum;
  }
};

} // namespace fusefit::detail
