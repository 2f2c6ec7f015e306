#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

#include <cmath>

namespace fusefit {
namespace shapes {

/// x^-index, on a range above 0.
struct power_law {
  axis x;           ///< the observable
  expression index; ///< above 0 for a falling density

  /// @cond
  static constexpr std::string_view name = "power_law";

  [[nodiscard]] auto fields() const { return std::tie(x, index); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(x.windows().front().lo, "the start of the range")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& index) {
    return {.exponent = -index * log(x)};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& index) {
    return detail::exponential_integral<T>(1 - index, std::log(lo), std::log(hi)).logarithm();
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::power_law as a `pdf`.
pdf power_law(const shapes::axis& x, const expression& index);

} // namespace fusefit
