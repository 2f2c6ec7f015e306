#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/argus_integrals.hpp>

namespace fusefit {
namespace shapes {

/// x u^p exp(c u), with u = 1 - (x / m0)², and 0 from m0 on.
struct argus {
  axis x;             ///< the observable
  expression m0;      ///< the endpoint, above the start of the range
  expression c;       ///< the curvature, below 0 for the usual shape
  expression p = 0.5; ///< any but the constant 0.5 takes quadrature

  /// @cond
  static constexpr std::string_view name = "argus";

  [[nodiscard]] auto fields() const { return std::tie(x, m0, c, p); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    const double start = x.windows().front().lo;
    return {detail::not_negative(start, "the start of the range"),
            detail::positive(m0 - start, "m0 minus the start of the range")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& m0, const T& c, const T& p) {
    const T gap = detail::argus_gap(x, m0);
    const T u = gap / square(m0);
    if (detail::constant_value(p) == 0.5) return {.factor = x * sqrt(gap) / m0, .exponent = c * u};
    const auto inside = gap > 0;
    return {.factor = x * inside.indicator(), .exponent = c * u + p * log(select(inside, u, 1.0))};
  }

  template <real T>
  static T log_integral(double lo, double hi, const T& m0, const T& c, const T& p) {
    const T u_lo = detail::argus_gap<T>(lo, m0) / square(m0);
    const T u_hi = detail::argus_gap<T>(hi, m0) / square(m0);
    const T top =
        select(u_hi < u_lo, u_lo, 1.0); // an empty window gets a stand-in, so that its quadrature does not fail
    const T in_u = detail::constant_value(p) == 0.5 ? detail::log_root_exponential_integral(c, u_hi, top)
                                                    : detail::log_power_exponential_integral(p, c, u_hi, top);
    return select(u_hi < u_lo, log(0.5 * square(m0)) + in_u, -detail::infinity);
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::argus as a `pdf`.
pdf argus(const shapes::axis& x, const expression& m0, const expression& c, const expression& p = 0.5);

} // namespace fusefit
