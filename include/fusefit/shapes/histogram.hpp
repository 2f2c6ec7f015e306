#pragma once

#include <fusefit/shapes/detail/define.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <vector>

namespace fusefit {

/// A template: constant in each bin, in proportion to its content over its width. A bin holds its lower edge, and
/// the last one its upper edge too. The edges must cover the range.
inline pdf histogram(const detail::shape_axis& x, const std::vector<double>& edges,
                     const std::vector<double>& contents) {
  const auto refuse = [&](const auto&... why) {
    throw model_error(detail::concat("histogram(", x.name(), "): ", why...));
  };
  if (contents.empty() || edges.size() != contents.size() + 1)
    refuse(contents.size(), " bins need ", contents.size() + 1, " edges, not ", edges.size(),
           ", and there must be a bin");
  if (edges.front() > x.windows().front().lo || edges.back() < x.windows().back().hi)
    refuse("the edges span [", edges.front(), ", ", edges.back(), "], which does not cover ",
           detail::range_text(x));
  detail::lookup_table heights;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    const double width = edges[i + 1] - edges[i];
    if (!(width > 0 && std::isfinite(width)))
      refuse("edge ", i + 1, " (", edges[i + 1], ") is not a finite number above the one before");
    if (!(contents[i] >= 0 && std::isfinite(contents[i])))
      refuse("bin ", i, " holds ", contents[i], ", which is negative or not finite");
    heights.push_back(contents[i] / width);
  }
  const expression bin =
      detail::record(detail::op::bin, {x}, {std::make_shared<const detail::lookup_table>(edges)});
  return detail::define({
      .name = "histogram",
      .over = {x},
      .factor = detail::record(detail::op::entry, {bin}, {std::make_shared<const detail::lookup_table>(heights)}),
      .log_integral =
          [=](double lo, double hi) {
            double sum = 0;
            for (std::size_t i = 0; i < heights.size(); ++i)
              sum += heights[i] * std::max(0.0, std::min(hi, edges[i + 1]) - std::max(lo, edges[i]));
            return log(sum);
          },
  });
}

/// A template of equal bins over the declared range.
inline pdf histogram(const detail::shape_axis& x, const std::vector<double>& contents) {
  std::vector<double> edges{x.min()};
  for (std::size_t i = 1; i <= contents.size(); ++i)
    edges.push_back(std::lerp(x.min(), x.max(), static_cast<double>(i) / static_cast<double>(contents.size())));
  return histogram(x, edges, contents);
}

} // namespace fusefit
