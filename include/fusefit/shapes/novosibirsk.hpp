#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>
#include <fusefit/shapes/detail/skew.hpp>
#include <fusefit/shapes/detail/support.hpp>

#include <cmath>

namespace fusefit {
namespace shapes {

/// exp(-ln²(1 - tail t) / 2s²), with t = (x - peak) / width and s = asinh(tail sqrt(ln 4)) / sqrt(ln 4). It is 0
/// from t = 1 / tail outwards, and a Gaussian for tail = 0.
struct novosibirsk {
  axis x;           ///< the observable
  expression peak;  ///< the place of the peak
  expression width; ///< the full width at half the height, over 2.3548; above 0
  expression tail;  ///< the skew; above 0, the longer tail is on the left

  /// @cond
  static constexpr std::string_view name = "novosibirsk";

  [[nodiscard]] auto fields() const { return std::tie(x, peak, width, tail); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const { return {detail::positive(width, "width")}; }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& peak, const T& width, const T& tail) {
    const T t = (x - peak) / width;
    return detail::only_where<T>(tail * t < 1, -0.5 * square(detail::log1p_over(-tail, t) / sigma_of(tail)));
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& peak, const T& width, const T& tail) {
    const T sigma = sigma_of(tail);
    const T a = (lo - peak) / width;
    const T b = (hi - peak) / width;
    const T from = detail::log1p_over(-tail, a) / sigma + tail * sigma;
    const T to = detail::log1p_over(-tail, b) / sigma + tail * sigma;
    const auto has_from = tail * a < 1;
    const auto has_to = tail * b < 1;
    const auto normal = detail::gaussian_integral<T>(select(has_from, from, -detail::gaussian_infinity(-to)),
                                                     select(has_to, to, detail::gaussian_infinity(from)));
    return select(has_from || has_to, log(width * sigma) + 0.5 * square(tail * sigma) + normal.logarithm(),
                  -detail::infinity);
  }

  /// s / tail.
  template <real T>
  static T sigma_of(const T& tail) {
    return detail::asinh_ratio(std::sqrt(std::log(4.0)) * tail);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::novosibirsk as a `pdf`.
pdf novosibirsk(const shapes::axis& x, const expression& peak, const expression& width, const expression& tail);

} // namespace fusefit
