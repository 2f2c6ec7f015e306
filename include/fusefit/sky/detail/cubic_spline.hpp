// Cubic B-splines on knots at the whole numbers. They have two continuous derivatives, as exact Hessians need.
#pragma once

#include <fusefit/math/detail/lookups.hpp>
#include <fusefit/math/functions.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace fusefit::detail {

/// The four knots that have a say at some place.
template <class Index, real T>
  requires std::same_as<Index, Eigen::Index> || std::same_as<Index, expression>
struct spline_taps {
  Index first;
  std::array<T, 4> weights;
};

/// Their weights, a share t of the way from the second knot to the third.
template <real T>
std::array<T, 4> cubic_weights(const T& t) {
  const T rest = 1 - t;
  const auto inner = [](const T& x) { return 2.0 / 3 - x * x * (1 - 0.5 * x); };
  return {rest * rest * rest / 6, inner(t), inner(rest), t * t * t / 6};
}

/// A place must lie from 1 to `knots` - 2.
inline spline_taps<Eigen::Index, double> taps_at(double place, Eigen::Index knots) {
  const double piece = std::clamp(std::floor(place), 1.0, static_cast<double>(knots - 3));
  return {static_cast<Eigen::Index>(piece) - 1, cubic_weights(place - piece)};
}

/// The same in a formula. The pieces join smoothly, so their choice is hidden from the search for kinks.
inline spline_taps<expression, expression> taps_at(const expression& place, Eigen::Index knots) {
  const shared_table edges =
      share_table(equal_edges({1, static_cast<double>(knots - 2)}, static_cast<std::size_t>(knots - 3)));
  const expression first = bin_of(edges, frozen(place));
  return {first, cubic_weights(place - (first + 1))};
}

/// Turns samples, whose knots lie `stride` columns apart, into coefficients. The spline then follows the sampled
/// function to fourth order, and is nowhere negative.
inline Eigen::MatrixXd spline_through(const Eigen::MatrixXd& samples, Eigen::Index stride = 1) {
  Eigen::MatrixXd coefficients = samples;
  const Eigen::Index inner = samples.cols() - 2 * stride;
  const auto before = samples.leftCols(inner).array();
  const auto here = samples.middleCols(stride, inner).array();
  const auto after = samples.rightCols(inner).array();
  // Next to a 0 the function may have a step, whose overshoot would be cut off on one side only.
  coefficients.middleCols(stride, inner) =
      (before.min(after) > 0).select((here - (before - 2 * here + after) / 6).max(0.0), here);
  return coefficients;
}

} // namespace fusefit::detail
