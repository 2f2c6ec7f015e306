#pragma once

#include <fusefit/detail/math/constants.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The Legendre polynomials of degree n and n - 1 at x.
inline std::array<double, 2> legendre(std::size_t n, double x) {
  double current = 1;
  double previous = 0;
  for (std::size_t degree = 1; degree <= n; ++degree) {
    const auto k = static_cast<double>(degree);
    previous = std::exchange(current, ((2 * k - 1) * x * current - (k - 1) * previous) / k);
  }
  return {current, previous};
}

struct quadrature_point {
  double x = 0;
  double weight = 0;
};

/// The n-point rule on [lo, hi], in rising order: exact for polynomials of degree below 2n.
inline std::vector<quadrature_point> gauss_legendre(std::size_t n, double lo = -1, double hi = 1) {
  std::vector<quadrature_point> rule;
  const auto order = static_cast<double>(n);
  const double half = (hi - lo) / 2;
  for (std::size_t i = 0; i < n; ++i) {
    double x = -std::cos(pi * (static_cast<double>(i) + 0.75) / (order + 0.5));
    double slope = 0;
    for (int newton = 0; newton < 6; ++newton) {
      const auto [value, below] = legendre(n, x);
      slope = order * (x * value - below) / (x * x - 1);
      x -= value / slope;
    }
    rule.push_back({lo + half + half * x, 2 * half / ((1 - x * x) * slope * slope)});
  }
  return rule;
}

} // namespace fusefit::detail
