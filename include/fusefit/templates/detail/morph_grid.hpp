// The values at which templates stand, and the weight of each template at any other value.
#pragma once

#include <fusefit/math/functions.hpp>

#include <concepts>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// A *segment* lies between two neighbouring values. The outer segments go on beyond the grid.
struct morph_grid {
  expression at;
  std::vector<double> values; ///< rising

  [[nodiscard]] std::size_t segments() const { return values.size() - 1; }
  [[nodiscard]] double width(std::size_t segment) const { return values[segment + 1] - values[segment]; }

  /// How far `at` is through a segment.
  [[nodiscard]] expression share(std::size_t segment) const { return (at - values[segment]) / width(segment); }

  /// A formula where `at` is in a segment, and else 0.
  [[nodiscard]] expression only_in(std::size_t segment, expression formula) const {
    if (segment > 0) formula = select(at >= values[segment], formula, 0.0);
    if (segment + 1 < segments()) formula = select(at < values[segment + 1], formula, 0.0);
    return formula;
  }

  /// They add up to 1, and reproduce any straight line.
  [[nodiscard]] std::vector<expression> weights(bool smooth) const {
    std::vector<expression> all = between_neighbours([](const expression& share) { return share; });
    for (std::size_t j = 1; smooth && j < segments(); ++j) {
      const expression bend = bend_at(j);
      all[j - 1] += bend / width(j - 1);
      all[j] -= bend / width(j - 1) + bend / width(j);
      all[j + 1] += bend / width(j);
    }
    return all;
  }

  /// Weights that are never negative. Beyond the grid, the outer template has all.
  [[nodiscard]] std::vector<expression> positive_weights(bool smooth) const {
    return between_neighbours([&](const expression& share) {
      const expression t = select(share < 0, 0.0, select(share > 1, 1.0, share));
      return smooth ? square(t) * (3 - 2 * t) : t;
    });
  }

private:
  /// `of_share` gives a template's weight from the share of the way to it from its neighbour.
  template <std::invocable<expression> Weight>
  [[nodiscard]] std::vector<expression> between_neighbours(const Weight& of_share) const {
    std::vector<expression> all(values.size());
    for (std::size_t j = 0; j < segments(); ++j) {
      all[j] += only_in(j, of_share(1 - share(j)));
      all[j + 1] += only_in(j, of_share(share(j)));
    }
    return all;
  }

  /// What takes the kink at an inner value out of straight lines, for each unit of their change in slope. It is a
  /// cubic on either side, and leaves the slope of the parabola through that value and its neighbours.
  [[nodiscard]] expression bend_at(std::size_t j) const {
    const auto side = [&](std::size_t segment, const expression& nearness) {
      const double size = width(segment) * width(segment) / (width(j - 1) + width(j));
      return only_in(segment, select(nearness > 0, -size * square(nearness) * (1 - nearness), 0.0));
    };
    return side(j - 1, share(j - 1)) + side(j, 1 - share(j));
  }
};

} // namespace fusefit::detail
