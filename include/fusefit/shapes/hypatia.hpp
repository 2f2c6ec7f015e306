#pragma once

#include <fusefit/detail/math/bessel.hpp>
#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/hyperbolic.hpp>

namespace fusefit {
namespace shapes {

/// A generalised hyperbolic core with a power-law tail on each side, normalised by quadrature.
///
/// With d = x - mu and q² = 1 + d² / delta², the core is exp(beta d) q^nu K_nu(zeta q), where nu = lambda - 1/2 and
/// delta² = sigma² zeta K_lambda(zeta) / K_(lambda+1)(zeta). For zeta = 0 it is exp(beta d) q^(2 nu) with
/// delta = sigma, as in RooFit. That is the limit of small zeta, but with another meaning of sigma.
struct hypatia {
  axis x;             ///< the observable
  expression lambda;  ///< the order; below 0 if zeta is 0
  expression zeta;    ///< 0, or 1e-12 or more; the larger, the more Gaussian the core
  expression beta;    ///< the skew, in the inverse of the unit of x
  expression sigma;   ///< the width, above 0; the core's standard deviation if beta is 0 and zeta is not
  expression mu;      ///< the place
  expression a_left;  ///< where the left tail starts, in sigmas; above 0
  expression n_left;  ///< its index, above 0
  expression a_right; ///< where the right tail starts, in sigmas; above 0
  expression n_right; ///< its index, above 0

  /// @cond
  static constexpr std::string_view name = "hypatia";

  [[nodiscard]] auto fields() const {
    return std::tie(x, lambda, zeta, beta, sigma, mu, a_left, n_left, a_right, n_right);
  }

  [[nodiscard]] std::vector<detail::requirement> requirements() const {
    const detail::hyperbolic<expression> core{lambda, zeta, beta * sigma};
    const auto falls = [&](const condition& in_range, const expression& fall, const char* side) {
      return detail::requirement{select(in_range, fall, 0.0),
                                 {0, detail::largest},
                                 detail::concat("beta is so large that the ", side, " tail rises"),
                                 false};
    };
    return {detail::positive(sigma, "sigma"),
            detail::positive(a_left, "a_left"),
            detail::positive(n_left, "n_left"),
            detail::positive(a_right, "a_right"),
            detail::positive(n_right, "n_right"),
            {select(equal(zeta, 0.0), 1.0, zeta),
             {detail::least_bessel_argument, detail::largest},
             detail::concat("zeta must be 0, or at least ", detail::least_bessel_argument)},
            detail::positive(select(equal(zeta, 0.0), -lambda, 1.0), "with zeta = 0, -lambda"),
            falls(mu - a_left * sigma > x.windows().front().lo, core.slope(-a_left), "left"),
            falls(mu + a_right * sigma < x.windows().back().hi, -core.slope(a_right), "right")};
  }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& lambda, const T& zeta, const T& beta, const T& sigma,
                                     const T& mu, const T& a_left, const T& n_left, const T& a_right,
                                     const T& n_right) {
    const detail::hyperbolic<T> core{lambda, zeta, beta * sigma};
    const T t = (x - mu) / sigma;
    const auto on_left = t < -a_left;
    const auto on_right = t > a_right;
    const auto tail = [&](const T& start, const T& n) { return -n * log1p(-core.slope(start) / n * (t - start)); };
    return {.exponent = core.logarithm(select(on_left, -a_left, select(on_right, a_right, t))) +
                        select(on_left, tail(-a_left, n_left), select(on_right, tail(a_right, n_right), 0.0))};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::hypatia as a `pdf`.
pdf hypatia(const shapes::axis& x, const expression& lambda, const expression& zeta, const expression& beta,
            const expression& sigma, const expression& mu, const expression& a_left, const expression& n_left,
            const expression& a_right, const expression& n_right);

} // namespace fusefit
