// Morphing by quantiles: the place below which a probability p lies is (1 - w) a + w b, if it is a and b in two
// templates.
//
// a, b and p are tabulated as rising cubic splines of a fourth variable, t. For an event at x the formula finds the
// t at which (1 - w) a + w b = x, and the density is then p'(t) / x'(t). That has no kink, and its integral is
// p(t).
#pragma once

#include <fusefit/model/detail/shape_node.hpp>
#include <fusefit/templates/detail/grid_axis.hpp>
#include <fusefit/templates/detail/morph_grid.hpp>
#include <fusefit/templates/detail/quantile_path.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A piece of a cubic B-spline for t from 0 to 1, by the three steps between its four coefficients.
template <real T>
struct rising_piece {
  T before, own, after;

  [[nodiscard]] T slope(const T& t) const {
    return 0.5 * (before * ((1 - t) * (1 - t)) + own * (1 + 2 * t * (1 - t)) + after * (t * t));
  }

  /// The slope's integral from 0.
  [[nodiscard]] T rise(const T& t) const {
    return t * (before * (3 + t * (t - 3)) + own * (3 + t * (3 - 2 * t)) + after * (t * t)) / 6;
  }
};

class quantile_morph {
public:
  quantile_morph(const model_node& shape, const morph_grid& grid, const std::vector<model_tree>& templates)
      : span_(span_of(shape.over.front())) {
    std::array<spline_tables, 3> made;
    lookup_table ceilings;
    std::deque<mass_cell> upper = mass_cells_of(*templates.front(), shape.name);
    for (std::size_t j = 0; j < grid.segments(); ++j) {
      std::deque<mass_cell> lower = std::exchange(upper, mass_cells_of(*templates[j + 1], shape.name));
      has_jumps_ = has_jumps_ || has_jump(lower) || has_jump(upper);
      add_segment(resampled(pair_quantiles({std::move(lower), upper}), pieces), made, ceilings);
      first_ += grid.only_in(j, static_cast<double>(j * stride));
      share_ += grid.only_in(j, grid.share(j));
    }
    for (std::size_t k = 0; k < 3; ++k) {
      steps_[k] = share_table(std::move(made[k].steps));
      starts_[k] = share_table(std::move(made[k].starts));
    }
    ceilings_ = share_table(std::move(ceilings));
  }

  [[nodiscard]] bool has_jumps() const { return has_jumps_; }

  /// Over the whole span.
  [[nodiscard]] expression density(const expression& x) const {
    const auto [piece, t] = solve(x);
    const expression ratio = piece_of(probability, piece).slope(t) / place_piece(piece).slope(t);
    return with_slopes_of(min(ratio, entry_of(ceilings_, piece)), ratio) / span_.width();
  }

  /// The probability below a place.
  [[nodiscard]] expression below(double x) const {
    if (x <= span_.lo || x >= span_.hi) return x <= span_.lo ? 0.0 : 1.0;
    const auto [piece, t] = solve(x);
    return entry_of(starts_[probability], piece) + piece_of(probability, piece).rise(t);
  }

private:
  static constexpr std::size_t pieces = 1024;
  static constexpr std::size_t stride = pieces + 2; ///< of the segments in each table
  static constexpr std::size_t probability = 2;     ///< its tables come after those of the two templates

  struct spline_tables {
    lookup_table steps;  ///< with the outer ones twice, which ends the spline where the path ends
    lookup_table starts; ///< its value at the start of each piece
  };

  static void add_segment(const std::vector<quantile_step>& path, std::array<spline_tables, 3>& made,
                          lookup_table& ceilings) {
    const auto step = [&](std::size_t i, std::size_t k) {
      const quantile_step& found = path[std::clamp<std::size_t>(i, 1, pieces) - 1];
      return k == probability ? found.mass : std::max(found.lengths[k], 1e-30);
    };
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < stride; ++i) {
      double ceiling = 0;
      for (std::size_t k = 0; k < 3; ++k) {
        made[k].steps.push_back(step(i, k));
        made[k].starts.push_back(sums[k]);
        sums[k] += rising_piece<double>{step(i, k), step(i + 1, k), step(i + 2, k)}.rise(1);
        ceiling = std::max(ceiling, step(i + k, probability) / std::min(step(i + k, 0), step(i + k, 1)));
      }
      ceilings.push_back(1.001 * ceiling);
    }
  }

  [[nodiscard]] expression blend(const expression& lower, const expression& upper) const {
    return (1 - share_) * lower + share_ * upper;
  }

  [[nodiscard]] rising_piece<expression> piece_of(std::size_t k, const expression& piece) const {
    return {entry_of(steps_[k], piece), entry_of(steps_[k], piece + 1), entry_of(steps_[k], piece + 2)};
  }

  [[nodiscard]] rising_piece<expression> place_piece(const expression& piece) const {
    const rising_piece<expression> a = piece_of(0, piece);
    const rising_piece<expression> b = piece_of(1, piece);
    return {blend(a.before, b.before), blend(a.own, b.own), blend(a.after, b.after)};
  }

  [[nodiscard]] expression start_of(const expression& piece) const {
    return blend(entry_of(starts_[0], piece), entry_of(starts_[1], piece));
  }

  /// The piece by bisection, and the t in it by Newton's method. Two more of Newton's steps leave t as it is, and
  /// give it its first and second derivatives.
  [[nodiscard]] std::pair<expression, expression> solve(const expression& x) const {
    const expression place = (x - span_.lo) / span_.width();
    expression piece = first_;
    for (std::size_t jump = pieces / 2; jump > 0; jump /= 2)
      piece += static_cast<double>(jump) * (start_of(piece + static_cast<double>(jump)) <= place).indicator();
    // The pieces join smoothly, so a fit need not look for their ends. Only what has a slope can be frozen.
    piece = frozen(piece + slopes_only(share_));

    const rising_piece<expression> curve = place_piece(piece);
    const expression rest = place - start_of(piece);
    const auto inside = [](const expression& t) { return min(max(t, 0.0), 1.0); };
    expression t = inside(rest / curve.rise(1.0));
    for (int round = 0; round < 4; ++round) t = inside(t + (rest - curve.rise(t)) / curve.slope(t));
    t = frozen(t);
    for (int round = 0; round < 2; ++round) t += slopes_only(rest - curve.rise(t)) / curve.slope(t);
    return {piece, t};
  }

  interval span_;
  bool has_jumps_ = false;
  expression first_; ///< the first piece of the segment that the parameter is in
  expression share_; ///< how far it is through that segment
  std::array<shared_table, 3> steps_;
  std::array<shared_table, 3> starts_;
  shared_table ceilings_; ///< above the density on each piece, which keeps a generator's envelope low
};

} // namespace fusefit::detail
