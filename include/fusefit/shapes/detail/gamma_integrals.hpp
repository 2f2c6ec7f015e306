// The integrals of the gamma and beta distributions between any two points.
//
// Each is a quadrature in a logarithmic variable y, which is 0 at the distribution's mean. There the integrand has
// one peak and no pole, and an edge of the support is an exponential tail, which is left out from where it is
// negligible. The mean only sets the unit, so it is frozen: it has no derivatives, here or in the density.
#pragma once

#include <fusefit/error.hpp>
#include <fusefit/model/detail/exp_form.hpp>
#include <fusefit/model/detail/quadrature.hpp>

#include <cmath>
#include <concepts>

namespace fusefit::detail {

/// How far the logarithm of an integrand falls before the rest of its tail is left out.
inline constexpr double negligible_fall = 45;

/// log ∫ exp(exponent(y)) dy.
template <std::invocable<expression> Exponent>
expression log_quadrature(const Exponent& exponent, const expression& from, const expression& to) {
  const expression y = from + (to - from) * placeholder(op::dummy, 0);
  return log(to - from) + quadrature(1.0, exponent(y), {.axes = {{{0, 1}}}}).logarithm();
}

template <std::invocable<plain> Exponent>
plain log_quadrature(const Exponent& /*exponent*/, plain /*from*/, plain /*to*/) {
  throw usage_error(
      "plain_nll needs integrals in closed form, and the gamma, chi-square and beta shapes have none");
}

/// log ∫ r^(shape - 1) exp(-rate (r - 1)) dr, over the part of [from, to] above 0. The rate has the shape's value.
template <real T>
T log_gamma_integral(const T& shape, const T& rate, const T& from, const T& to) {
  const T last =
      log(select(to > 0, to, 1.0)); // an empty window gets a stand-in, so that its quadrature does not fail
  const T outermost = frozen(min(last, 0.0) - 1 - negligible_fall / shape);
  const T first = select(from > 0, max(log(from), outermost), outermost);
  const auto exponent = [&](const T& y) { return shape * y - rate * expm1(y); };
  return select(to > 0, log_quadrature(exponent, first, last), -infinity);
}

/// How far the mean of a beta distribution is from each end.
template <real T>
struct beta_centre {
  T below, above;

  beta_centre(const T& alpha, const T& beta)
      : below(frozen(alpha / (alpha + beta))), above(frozen(beta / (alpha + beta))) {}
};

/// log ∫ (x / below)^(alpha - 1) ((1 - x) / above)^(beta - 1) dx, over the part of [lo, hi] inside [0, 1].
template <real T>
T log_beta_integral(const T& alpha, const T& beta, double lo, double hi) {
  if (hi <= 0 || lo >= 1) return -infinity;
  const beta_centre<T> centre{alpha, beta};
  const auto logit = [&](double x) { return std::log(x / (1 - x)) - log(centre.below / centre.above); };
  const auto tail = [&](const T& power, const T& other) {
    return frozen((negligible_fall + (power + other) * log1p(power / other)) / power);
  };
  const T first = lo > 0 ? logit(lo) : (hi < 1 ? min(logit(hi), 0.0) : T(0.0)) - tail(alpha, beta);
  const T last = hi < 1 ? logit(hi) : max(first, 0.0) + tail(beta, alpha);
  // ln(1 - share + share exp(y)), which is a straight line long before the exponential overflows.
  const auto soft_ramp = [](const T& share, const T& y) {
    return log1p(share * expm1(min(y, 100.0))) + max(y - 100, 0.0);
  };
  const auto exponent = [&](const T& y) {
    return -alpha * soft_ramp(centre.above, -y) - beta * soft_ramp(centre.below, y);
  };
  return log(centre.below * centre.above) + log_quadrature(exponent, first, last);
}

} // namespace fusefit::detail
