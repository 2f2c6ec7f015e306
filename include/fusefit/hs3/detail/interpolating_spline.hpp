// The cubic spline through some points, as ROOT's TSpline3 makes it.
//
// Its ends are "not a knot": the first two pieces are one cubic, and so are the last two. Those go on beyond the
// points.
#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/hs3/detail/json_node.hpp>
#include <fusefit/math/detail/lookups.hpp>
#include <fusefit/math/functions.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace fusefit::detail::hs3 {

/// The second derivative at each point, from the width and the mean slope of each piece.
inline std::vector<double> spline_bends(const std::vector<double>& width, const std::vector<double>& slope) {
  const std::size_t last = width.size();
  std::vector<double> bend(last + 1, last == 2 ? 2 * (slope[1] - slope[0]) / (width[0] + width[1]) : 0.0);
  if (last <= 2) return bend; // a parabola or a line

  // That the slope is continuous gives a row for each inner point. The outer bends follow from their neighbours.
  struct row {
    double before, own, after, sum;
  };
  std::vector<row> rows(last);
  for (std::size_t i = 1; i < last; ++i)
    rows[i] = {width[i - 1], 2 * (width[i - 1] + width[i]), width[i], 6 * (slope[i] - slope[i - 1])};
  const double first_ratio = width[0] / width[1];
  const double last_ratio = width[last - 1] / width[last - 2];
  rows[1].own += width[0] * (1 + first_ratio);
  rows[1].after -= width[0] * first_ratio;
  rows.back().own += width.back() * (1 + last_ratio);
  rows.back().before -= width.back() * last_ratio;

  for (std::size_t i = 2; i < last; ++i) {
    const double factor = rows[i].before / rows[i - 1].own;
    rows[i].own -= factor * rows[i - 1].after;
    rows[i].sum -= factor * rows[i - 1].sum;
  }
  for (std::size_t i = last - 1; i > 0; --i) bend[i] = (rows[i].sum - rows[i].after * bend[i + 1]) / rows[i].own;
  bend[0] = bend[1] + first_ratio * (bend[1] - bend[2]);
  bend[last] = bend[last - 1] + last_ratio * (bend[last - 1] - bend[last - 2]);
  return bend;
}

/// The function of the type "spline", at x.
inline expression interpolating_spline(const node& at, const expression& x) {
  if (at.text_or("interpolation", "poly3") != "poly3") at["interpolation"].fail("fusefit reads only 'poly3'");
  if (at.flag("logx") || at.flag("logy"))
    at.fail("fusefit reads no spline in logarithms: give it log(x) as its variable, or take exp of it");
  const lookup_table knots = at["x0"].numbers();
  const lookup_table heights = at["y0"].numbers();
  if (knots.size() < 2 || std::ranges::adjacent_find(knots, std::greater_equal{}) != knots.end())
    at["x0"].fail("expected two or more numbers that rise");
  if (heights.size() != knots.size()) at["y0"].fail("expected one for each of the ", knots.size(), " in 'x0'");

  std::vector<double> width;
  std::vector<double> slope;
  for (std::size_t i = 1; i < knots.size(); ++i) {
    width.push_back(knots[i] - knots[i - 1]);
    slope.push_back((heights[i] - heights[i - 1]) / width.back());
  }
  const std::vector<double> bend = spline_bends(width, slope);
  lookup_table linear;
  lookup_table quadratic;
  lookup_table cubic;
  for (std::size_t i = 0; i < width.size(); ++i) {
    linear.push_back(slope[i] - width[i] * (2 * bend[i] + bend[i + 1]) / 6);
    quadratic.push_back(bend[i] / 2);
    cubic.push_back((bend[i + 1] - bend[i]) / (6 * width[i]));
  }

  const shared_table starts = share_table(knots);
  // The pieces join smoothly, so a parameter's choice among them is hidden from the search for kinks.
  const expression piece = bin_of(starts, x.root().observable ? x : frozen(x));
  const auto of_piece = [&](const lookup_table& table) { return entry_of(share_table(table), piece); };
  return horner(std::vector{of_piece(heights), of_piece(linear), of_piece(quadratic), of_piece(cubic)},
                x - entry_of(starts, piece));
}

} // namespace fusefit::detail::hs3
