// Tables that formulas look numbers up in.
#pragma once

#include <fusefit/math/detail/term.hpp>
#include <fusefit/math/interval.hpp>

#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>

namespace fusefit::detail {

using shared_table = std::shared_ptr<const lookup_table>;

inline shared_table share_table(lookup_table values) {
  return std::make_shared<const lookup_table>(std::move(values));
}

/// Which bin holds x, from 0; the nearer end for an x outside the edges.
inline expression bin_of(const shared_table& edges, const expression& x) { return record(op::bin, {x}, {edges}); }

inline expression entry_of(const shared_table& table, const expression& index) {
  return record(op::entry, {index}, {table});
}

inline lookup_table equal_edges(interval range, std::size_t bins) {
  lookup_table edges{range.lo};
  for (std::size_t i = 1; i <= bins; ++i)
    edges.push_back(std::lerp(range.lo, range.hi, static_cast<double>(i) / static_cast<double>(bins)));
  return edges;
}

} // namespace fusefit::detail
