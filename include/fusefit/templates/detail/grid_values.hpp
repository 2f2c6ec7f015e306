// Numbers on a grid of up to three axes.
#pragma once

#include <fusefit/templates/detail/grid_axis.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t most_grid_axes = 3;

/// A table of this many cells takes 64 MiB.
inline constexpr std::size_t most_grid_cells = std::size_t{1} << 23U;

struct grid_values {
  std::vector<std::size_t> sizes;
  lookup_table values; ///< the last axis changes fastest

  /// All 0, with a number for each product of the axes' B-splines.
  static grid_values for_splines(const std::vector<grid_axis>& axes) {
    grid_values made;
    for (const grid_axis& axis : axes) made.sizes.push_back(axis.size());
    made.values.resize(made.sizes.front() * made.stride(0));
    return made;
  }

  [[nodiscard]] std::size_t stride(std::size_t axis) const {
    std::size_t step = 1;
    while (++axis < sizes.size()) step *= sizes[axis];
    return step;
  }

  /// Replaces each line along an axis by one of `size` numbers, which `change(line, result)` adds to zeros. A line
  /// of zeros stays one.
  template <std::invocable<std::span<const double>, std::span<double>> Change>
  void change_lines(std::size_t axis, std::size_t size, const Change& change) {
    const std::size_t step = stride(axis);
    const std::size_t lines = values.size() / sizes[axis];
    lookup_table changed(lines * size);
    lookup_table line(sizes[axis]);
    lookup_table result(size);
    for (std::size_t n = 0; n < lines; ++n) {
      const std::size_t outer = n / step;
      const std::size_t inner = n % step;
      for (std::size_t i = 0; i < line.size(); ++i) line[i] = values[(outer * line.size() + i) * step + inner];
      if (std::ranges::all_of(line, [](double value) { return value == 0; })) continue;
      std::ranges::fill(result, 0);
      change(line, result);
      for (std::size_t i = 0; i < size; ++i) changed[(outer * size + i) * step + inner] = result[i];
    }
    sizes[axis] = size;
    values = std::move(changed);
  }
};

/// Calls `take(place, value)` for each product of B-splines that is not 0 at one row of some columns.
template <std::invocable<std::size_t, double> Take>
void for_splines_at(const std::vector<grid_axis>& axes, const std::vector<std::span<const double>>& columns,
                    std::size_t row, const Take& take) {
  // Missing axes come first, and have one B-spline, which is 1.
  std::array<located<std::size_t, double>, most_grid_axes> at{{{0, {1}}, {0, {1}}, {0, {1}}}};
  std::array<std::size_t, most_grid_axes> terms{1, 1, 1};
  std::array<std::size_t, most_grid_axes> sizes{1, 1, 1};
  for (std::size_t a = 0, slot = most_grid_axes - axes.size(); a < axes.size(); ++a, ++slot) {
    at[slot] = axes[a].locate(columns[a][row]);
    terms[slot] = axes[a].degree() + 1;
    sizes[slot] = axes[a].size();
  }
  for (std::size_t i = 0; i < terms[0]; ++i)
    for (std::size_t j = 0; j < terms[1]; ++j) {
      const std::size_t first = ((at[0].piece + i) * sizes[1] + at[1].piece + j) * sizes[2] + at[2].piece;
      const double outer = at[0].splines[i] * at[1].splines[j];
      for (std::size_t k = 0; k < terms[2]; ++k) take(first + k, outer * at[2].splines[k]);
    }
}

} // namespace fusefit::detail
