#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/integrals.hpp>
#include <fusefit/shapes/detail/support.hpp>

namespace fusefit {
namespace shapes {

/// exp(-t²/2) / x, with t = ln(x / median) / ln k, and 0 up to x = 0.
struct log_normal {
  axis x;            ///< the observable
  expression median; ///< above 0
  expression k;      ///< the factor that one sigma stands for: above 0, and not 1

  /// @cond
  static constexpr std::string_view name = "log_normal";

  [[nodiscard]] auto fields() const { return std::tie(x, median, k); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    return {detail::positive(median, "median"), detail::positive(k, "k"), detail::positive(abs(log(k)), "|ln k|")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& median, const T& k) {
    // With 1 / x taken into the square, the formula has bounds down to x = 0.
    return detail::only_where<T>(x > 0, -0.5 * square(log(x / median) / log(k) + log(k)));
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& median, const T& k) {
    if (hi <= 0) return -detail::infinity;
    const T sigma = abs(log(k));
    const T to = log(hi / median) / sigma;
    const T from = lo > 0 ? log(lo / median) / sigma : -detail::gaussian_infinity(-to);
    return log(median * sigma) - 0.5 * square(sigma) + detail::gaussian_integral(from, to).logarithm();
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::log_normal as a `pdf`.
pdf log_normal(const shapes::axis& x, const expression& median, const expression& k);

} // namespace fusefit
