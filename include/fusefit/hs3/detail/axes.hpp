// The axes of domains, data and histograms, as observables and bins.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/hs3/detail/json_node.hpp>
#include <fusefit/math/detail/lookups.hpp>
#include <fusefit/model/category.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/templates/detail/grid_values.hpp>

#include <cstddef>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace fusefit::detail::hs3 {

inline constexpr std::string_view axis_keys =
    "min max value const nbins edges categories fusefit_numbers fusefit_windows fusefit_label fusefit_unit";

inline std::vector<node> axes_of(const node& owner) {
  const std::vector<node> axes = owner.named_items("axes");
  for (const node& axis : axes) axis.allow({axis_keys});
  return axes;
}

inline std::vector<double> edges_of(const node& axis) {
  if (!axis.has("edges"))
    return equal_edges({axis["min"].number(), axis["max"].number()},
                       axis["nbins"].whole<std::size_t>(1, most_grid_cells));
  std::vector<double> edges = axis["edges"].numbers();
  if (edges.size() < 2) axis.fail("it needs two edges or more");
  return edges;
}

/// Without `numbers`, each state has its place.
inline std::vector<category::state> states_from(const node& labels, const std::optional<node>& numbers) {
  if (numbers && numbers->size() != labels.size())
    numbers->fail("there are ", labels.size(), " labels, but ", numbers->size(), " numbers");
  std::vector<category::state> states;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    using limits = std::numeric_limits<int>;
    states.emplace_back(labels.item(i).text(),
                        numbers ? numbers->item(i).whole(limits::min(), limits::max()) : static_cast<int>(i));
  }
  return states;
}

/// Empty unless the axis has categories, or both ends of a range.
inline std::optional<observable> observable_of(const node& axis) {
  return axis.blaming([&]() -> std::optional<observable> {
    const observable_options options{axis.text_or("fusefit_label"), axis.text_or("fusefit_unit")};
    std::optional<observable> x;
    if (axis.has("categories")) {
      x = category{axis.name(), states_from(axis["categories"], axis.find("fusefit_numbers")), options};
    } else if (axis.has("min") && axis.has("max")) {
      x.emplace(axis.name(), axis["min"].number(), axis["max"].number(), options);
    } else if (axis.has("edges")) {
      const std::vector<double> edges = edges_of(axis);
      x.emplace(axis.name(), edges.front(), edges.back(), options);
    }
    if (!x || !axis.has("fusefit_windows")) return x;
    std::vector<interval> windows;
    for (const node& window : axis["fusefit_windows"].items()) {
      const std::vector<double> ends = window.numbers();
      if (ends.size() != 2) window.fail("a window has two ends");
      windows.push_back({ends[0], ends[1]});
    }
    return x->within(windows);
  });
}

} // namespace fusefit::detail::hs3
