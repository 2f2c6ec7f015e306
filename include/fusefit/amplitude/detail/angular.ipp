#pragma once

#include <fusefit/amplitude/angular.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fusefit {
namespace detail {

inline constexpr int highest_degree = 100;

/// Jacobi's polynomial of degree n, by its recurrence, which keeps its digits at any degree.
inline expression jacobi(int n, double a, double b, const expression& x) {
  expression previous = 1.0;
  expression current = (a + b + 2) / 2 * x + (a - b) / 2;
  for (int degree = 2; degree <= n; ++degree) {
    const double k = degree;
    const double c = 2 * k + a + b;
    const double below = 2 * k * (k + a + b) * (c - 2);
    const expression next = ((c - 1) * c * (c - 2) / below * x + (c - 1) * (a * a - b * b) / below) * current -
                            2 * (k + a - 1) * (k + b - 1) * c / below * previous;
    previous = std::exchange(current, next);
  }
  return n == 0 ? previous : current;
}

} // namespace detail

FUSEFIT_INLINE expression legendre(int degree, const expression& x) {
  if (degree < 0 || degree > detail::highest_degree)
    throw model_error(
        detail::concat("legendre: the degree must be from 0 to ", detail::highest_degree, ", but is ", degree));
  return detail::jacobi(degree, 0, 0, x);
}

FUSEFIT_INLINE expression wigner_d(double j, double m1, double m2, const expression& cosine) {
  const auto is_projection = [&](double m) { return std::abs(m) <= j && j - m == std::round(j - m); };
  if (!(j <= detail::highest_degree && is_projection(-j) && is_projection(m1) && is_projection(m2)))
    throw model_error(detail::concat("wigner_d: j must be whole or half and at most ", detail::highest_degree,
                                     ", and each m one of -j, -j + 1, ..., j; but they are ", j, ", ", m1, " and ",
                                     m2));
  const double a = std::abs(m1 - m2);
  const double b = std::abs(m1 + m2);
  const int degree = static_cast<int>(j - std::max(std::abs(m1), std::abs(m2)));
  double squared_size = 1; // n! (n + a + b)! / ((n + a)! (n + b)!)
  for (int i = 1; i <= a; ++i) squared_size *= (degree + b + i) / (degree + i);
  const double sign = m1 > m2 && std::fmod(a, 2) == 1 ? -1 : 1;
  return sign * std::sqrt(squared_size) * pow((1 - cosine) / 2, a / 2) * pow((1 + cosine) / 2, b / 2) *
         detail::jacobi(degree, a, b, cosine);
}

} // namespace fusefit
