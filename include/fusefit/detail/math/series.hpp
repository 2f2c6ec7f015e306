// Sums of series, for any type of number.
#pragma once

#include <fusefit/detail/math/scalar.hpp>

#include <cstddef>

namespace fusefit::detail {

template <class C, class T>
concept coefficients_for = requires(const C& c) {
  c.size();
  T(c[0]);
};

/// c[0] + c[1] x + c[2] x² + ..., by Horner's rule.
template <real T, coefficients_for<T> Coefficients>
T horner(const Coefficients& c, const T& x) {
  T sum = T(c[c.size() - 1]);
  for (std::size_t k = c.size() - 1; k-- > 0;) sum = T(c[k]) + sum * x;
  return sum;
}

/// c[0] + c[1] T1(t) + c[2] T2(t) + ..., by Clenshaw's recurrence.
template <real T, coefficients_for<T> Coefficients>
T chebyshev_sum(const Coefficients& c, const T& t) {
  T next = T(0.0);
  T after = T(0.0);
  for (std::size_t k = c.size() - 1; k > 0; --k) {
    const T current = (t + t) * next + (T(c[k]) - after);
    after = next;
    next = current;
  }
  return t * next + (T(c[0]) - after);
}

} // namespace fusefit::detail
