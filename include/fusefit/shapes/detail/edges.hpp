#pragma once

#include <fusefit/model/detail/observables.hpp>

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Empty if some places rise and cover an observable's windows. A message calls each of them a `noun`.
inline std::string fault_of_edges(const std::vector<double>& edges, const char* noun, const observable& x) {
  for (std::size_t i = 1; i < edges.size(); ++i)
    if (const double width = edges[i] - edges[i - 1]; !(width > 0 && std::isfinite(width)))
      return concat(noun, ' ', i, " (", edges[i], ") is not a finite number above the one before");
  if (edges.front() <= span_of(x).lo && edges.back() >= span_of(x).hi) return {};
  return concat("the ", noun, "s span [", edges.front(), ", ", edges.back(), "], which does not cover ",
                range_text(x));
}

} // namespace fusefit::detail
