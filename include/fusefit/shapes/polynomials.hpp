// Polynomials in three bases. Each takes its coefficients one by one or as a vector.
#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

#include <concepts>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

template <std::invocable<expression> Formula>
pdf define_polynomial(const char* name, const observable& x, const std::vector<expression>& coefficients,
                      const Formula& formula) {
  return define({
      .name = name,
      .over = {x},
      .arguments = coefficients,
      .factor = formula(x),
      .log_integral = polynomial_integral(formula, coefficients.size()),
      .may_be_negative = true,
  });
}

inline std::vector<expression> after_one(std::vector<expression> coefficients) {
  coefficients.insert(coefficients.begin(), 1.0);
  return coefficients;
}

} // namespace detail

/// 1 + a1 x + a2 x² + ...
inline pdf polynomial(const detail::shape_axis& x, const std::vector<expression>& a) {
  return detail::define_polynomial(
      "polynomial", x, a, [c = detail::after_one(a)](const expression& at) { return detail::horner(c, at); });
}

/// 1 + a1 T1 + a2 T2 + ..., with the declared range mapped to [-1, 1].
inline pdf chebyshev(const detail::shape_axis& x, const std::vector<expression>& a) {
  return detail::define_polynomial(
      "chebyshev", x, a, [c = detail::after_one(a), range = interval{x.min(), x.max()}](const expression& at) {
        return detail::chebyshev_sum(c, (at - range.middle()) * (2 / range.width()));
      });
}

/// Σ b_k C(n, k) t^k (1 - t)^(n - k), with the declared range mapped to t in [0, 1].
inline pdf bernstein(const detail::shape_axis& x, const std::vector<expression>& b) {
  if (b.empty()) throw model_error(detail::concat("bernstein(", x.name(), ") needs at least one coefficient"));
  return detail::define_polynomial(
      "bernstein", x, b, [b, range = interval{x.min(), x.max()}](const expression& at) {
        const expression t = (at - range.lo) / range.width();
        const expression rest = (range.hi - at) / range.width();
        expression sum = b.front();
        expression power = 1.0;
        double binomial = 1;
        for (std::size_t k = 1; k < b.size(); ++k) {
          binomial = binomial * static_cast<double>(b.size() - k) / static_cast<double>(k);
          power *= t;
          sum = sum * rest + binomial * b[k] * power;
        }
        return sum;
      });
}

template <std::convertible_to<expression>... Coefficients>
pdf polynomial(const detail::shape_axis& x, const Coefficients&... a) {
  return polynomial(x, std::vector<expression>{expression(a)...});
}

template <std::convertible_to<expression>... Coefficients>
pdf chebyshev(const detail::shape_axis& x, const Coefficients&... a) {
  return chebyshev(x, std::vector<expression>{expression(a)...});
}

template <std::convertible_to<expression>... Coefficients>
pdf bernstein(const detail::shape_axis& x, const Coefficients&... b) {
  return bernstein(x, std::vector<expression>{expression(b)...});
}

} // namespace fusefit
