#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/polynomial_parts.hpp>

#include <concepts>
#include <utility>
#include <vector>

namespace fusefit {
namespace shapes {

/// 1 + a1 x + a2 x² + ...
struct polynomial {
  axis x;                    ///< the observable
  std::vector<expression> a; ///< from a1 on

  /// With the coefficients in a vector.
  polynomial(axis of, std::vector<expression> coefficients) : x(std::move(of)), a(std::move(coefficients)) {}

  /// With the coefficients one by one.
  template <std::convertible_to<expression>... Coefficients>
  explicit(sizeof...(Coefficients) == 0) polynomial(axis of, const Coefficients&... coefficients)
      : x(std::move(of)), a{expression(coefficients)...} {}

  /// @cond
  static constexpr std::string_view name = "polynomial";
  static constexpr bool may_be_negative = true;

  [[nodiscard]] auto fields() const { return std::tie(x, a); }

  template <real T>
  [[nodiscard]] detail::exp_form<T> density(const T& at, const std::vector<T>& c) const {
    return {.factor = detail::horner(detail::after_one<T>{c}, at)};
  }

  template <real T>
  [[nodiscard]] T log_integral(double lo, double hi, const std::vector<T>& c) const {
    return detail::log_polynomial_integral(*this, lo, hi, c);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::polynomial as a `pdf`.
pdf polynomial(const shapes::axis& x, const std::vector<expression>& a);

/// The same, with the coefficients one by one.
template <std::convertible_to<expression>... Coefficients>
pdf polynomial(const shapes::axis& x, const Coefficients&... a) {
  return polynomial(x, std::vector<expression>{expression(a)...});
}

} // namespace fusefit
