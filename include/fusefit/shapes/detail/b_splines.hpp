// The cubic B-splines on some knots, of which the first and the last count four times. Beyond those two they go on
// as the outer pieces do.
#pragma once

#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/model/detail/exp_form.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// By the recurrence of Cox and de Boor: each spline hands a share to the two of the next degree that cover it.
template <real T>
std::vector<T> b_splines(const std::vector<double>& knots, const T& x) {
  const std::size_t last = knots.size() - 1;
  const auto is_past = [&](std::size_t k) {
    return k == 0 ? T(1.0) : (k == last ? T(0.0) : (x >= knots[k]).indicator());
  };
  std::vector<T> splines;
  splines.reserve(last);
  for (std::size_t k = 0; k < last; ++k) splines.push_back(is_past(k) - is_past(k + 1));
  for (std::size_t order = 1; order <= 3; ++order) {
    std::vector<T> next(splines.size() + 1, T(0.0));
    for (std::size_t k = 0; k < splines.size(); ++k) {
      const double from = knots[std::max(k + 1, order) - order];
      const double to = knots[std::min(k + 1, last)];
      next[k] += (to - x) / (to - from) * splines[k];
      next[k + 1] += (x - from) / (to - from) * splines[k];
    }
    splines = std::move(next);
  }
  return splines;
}

/// Exactly, from two points in each piece.
inline std::vector<double> b_spline_integrals(const std::vector<double>& knots, double lo, double hi) {
  std::vector<double> edges{lo};
  for (const double knot : knots)
    if (knot > lo && knot < hi) edges.push_back(knot);
  edges.push_back(hi);
  std::vector<double> integrals(knots.size() + 2);
  for (std::size_t piece = 1; piece < edges.size(); ++piece)
    for (const auto [x, weight] : gauss_legendre(2, edges[piece - 1], edges[piece]))
      for (std::size_t k = 0; const plain spline : b_splines(knots, plain{x}))
        integrals[k++] += weight * spline.value;
  return integrals;
}

template <real T, std::convertible_to<T> U>
T sum_of_products(const std::vector<T>& a, const std::vector<U>& b) {
  T sum = 0.0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

} // namespace fusefit::detail
