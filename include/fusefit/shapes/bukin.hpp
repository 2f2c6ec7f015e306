#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/skew.hpp>

#include <cmath>
#include <numbers>
#include <utility>

namespace fusefit {
namespace shapes {

/// A Novosibirsk peak down to half its height. Beyond that point on each side, the logarithm goes on along its
/// tangent, plus rho times the square of the distance from the point, in units of the point's distance from the
/// peak. It is normalised by quadrature.
struct bukin {
  axis x;               ///< the observable
  expression peak;      ///< the place of the peak
  expression width;     ///< the full width at half the height, over 2.3548; above 0
  expression xi;        ///< the skew; above 0, the longer tail is on the right
  expression rho_left;  ///< below 0, the left tail falls faster than an exponential
  expression rho_right; ///< the same for the right tail

  /// @cond
  static constexpr std::string_view name = "bukin";

  [[nodiscard]] auto fields() const { return std::tie(x, peak, width, xi, rho_left, rho_right); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const { return {detail::positive(width, "width")}; }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& peak, const T& width, const T& xi, const T& rho_left,
                                     const T& rho_right) {
    const T t = (x - peak) / (std::sqrt(std::log(4.0)) * width); // in half widths
    const T root = sqrt(1 + square(xi));
    const T steepness = root / detail::asinh_ratio(xi);
    const T core = -std::numbers::ln2 * square(steepness * detail::log1p_over(2 * xi * root, t));
    const auto tail = [&](double side, const T& rho) {
      const T reach = exp(side * asinh(xi)) / root; // from the peak to half its height
      const T beyond = side * t / reach - 1;
      const T slope = 2 * std::numbers::ln2 * steepness / (reach * square(root));
      return std::pair{beyond > 0, -std::numbers::ln2 + beyond * (rho * beyond - slope)};
    };
    const auto [on_left, left] = tail(-1, rho_left);
    const auto [on_right, right] = tail(1, rho_right);
    return {.exponent = select(on_left, left, select(on_right, right, core))};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::bukin as a `pdf`.
pdf bukin(const shapes::axis& x, const expression& peak, const expression& width, const expression& xi,
          const expression& rho_left, const expression& rho_right);

} // namespace fusefit
