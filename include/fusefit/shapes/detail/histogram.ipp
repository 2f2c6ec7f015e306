#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/shapes/detail/edges.hpp>
#include <fusefit/shapes/histogram.hpp>

#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::shapes {

FUSEFIT_INLINE histogram::histogram(axis of, std::vector<double> bin_contents)
    : x(std::move(of)), edges{x.min()}, contents(std::move(bin_contents)) {
  for (std::size_t i = 1; i <= contents.size(); ++i)
    edges.push_back(std::lerp(x.min(), x.max(), static_cast<double>(i) / static_cast<double>(contents.size())));
}

FUSEFIT_INLINE std::vector<detail::requirement> histogram::requirements() const {
  const auto refuse = [&](const auto&... why) {
    throw model_error(detail::concat("histogram(", x.name(), "): ", why...));
  };
  if (contents.empty() || edges.size() != contents.size() + 1)
    refuse(contents.size(), " bins need ", contents.size() + 1, " edges, not ", edges.size(),
           ", and there must be a bin");
  if (const std::string fault = detail::fault_of_edges(edges, "edge", x); !fault.empty()) refuse(fault);
  for (std::size_t i = 0; i < contents.size(); ++i)
    if (!(contents[i] >= 0 && std::isfinite(contents[i])))
      refuse("bin ", i, " holds ", contents[i], ", which is negative or not finite");
  return {};
}

} // namespace fusefit::shapes
