#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {
namespace shapes {

/// exp(slope x).
struct exponential {
  axis x;           ///< the observable
  expression slope; ///< of either sign, or 0

  /// @cond
  static constexpr std::string_view name = "exponential";

  [[nodiscard]] auto fields() const { return std::tie(x, slope); }

  template <real T>
  [[nodiscard]] detail::exp_form<T> density(const T& at, const T& rate) const {
    return {.exponent = rate * (at - x.min())}; // so that a range far from 0 costs no digits
  }

  template <real T>
  [[nodiscard]] T log_integral(double lo, double hi, const T& rate) const {
    return detail::exponential_integral<T>(rate, lo - x.min(), hi - x.min()).logarithm();
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::exponential as a `pdf`.
pdf exponential(const shapes::axis& x, const expression& slope);

} // namespace fusefit
