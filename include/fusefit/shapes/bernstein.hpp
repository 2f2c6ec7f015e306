#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/polynomial_parts.hpp>

#include <concepts>
#include <utility>
#include <vector>

namespace fusefit {
namespace shapes {

/// Σ b_k C(n, k) t^k (1 - t)^(n - k), with the declared range mapped to t in [0, 1].
struct bernstein {
  axis x;                    ///< the observable
  std::vector<expression> b; ///< from b0 on; at least one

  /// With the coefficients in a vector.
  bernstein(axis of, std::vector<expression> coefficients) : x(std::move(of)), b(std::move(coefficients)) {}

  /// With the coefficients one by one.
  template <std::convertible_to<expression>... Coefficients>
  explicit(sizeof...(Coefficients) == 0) bernstein(axis of, const Coefficients&... coefficients)
      : x(std::move(of)), b{expression(coefficients)...} {}

  /// @cond
  static constexpr std::string_view name = "bernstein";
  static constexpr bool may_be_negative = true;

  [[nodiscard]] auto fields() const { return std::tie(x, b); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    if (b.empty()) throw model_error(detail::concat("bernstein(", x.name(), ") needs at least one coefficient"));
    return {};
  }

  template <real T>
  [[nodiscard]] detail::exp_form<T> density(const T& at, const std::vector<T>& c) const {
    const T t = (at - x.min()) / (x.max() - x.min());
    const T rest = (x.max() - at) / (x.max() - x.min());
    T sum = c.front();
    T power = 1.0;
    double binomial = 1;
    for (std::size_t k = 1; k < c.size(); ++k) {
      binomial = binomial * static_cast<double>(c.size() - k) / static_cast<double>(k);
      power *= t;
      sum = sum * rest + binomial * c[k] * power;
    }
    return {.factor = sum};
  }

  template <real T>
  [[nodiscard]] T log_integral(double lo, double hi, const std::vector<T>& c) const {
    return detail::log_polynomial_integral(*this, lo, hi, c);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::bernstein as a `pdf`.
pdf bernstein(const shapes::axis& x, const std::vector<expression>& b);

/// The same, with the coefficients one by one.
template <std::convertible_to<expression>... Coefficients>
pdf bernstein(const shapes::axis& x, const Coefficients&... b) {
  return bernstein(x, std::vector<expression>{expression(b)...});
}

} // namespace fusefit
