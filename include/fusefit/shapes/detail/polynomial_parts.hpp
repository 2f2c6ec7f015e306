#pragma once

#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/detail/math/series.hpp>

#include <concepts>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// Some coefficients, after a first one that is 1.
template <real T>
struct after_one {
  const std::vector<T>& others;

  [[nodiscard]] std::size_t size() const { return 1 + others.size(); }
  T operator[](std::size_t k) const { return k == 0 ? T(1.0) : others[k - 1]; }
};

/// The logarithm of a polynomial's integral, exactly, from the Gauss-Legendre rule of just enough points.
template <std::copyable Polynomial, real T>
T log_polynomial_integral(const Polynomial& shape, double lo, double hi, const std::vector<T>& coefficients) {
  T sum = 0.0;
  for (const auto [x, weight] : gauss_legendre(coefficients.size() / 2 + 1, lo, hi))
    sum += weight * shape.density(T(x), coefficients).factor;
  return log(sum);
}

} // namespace fusefit::detail
