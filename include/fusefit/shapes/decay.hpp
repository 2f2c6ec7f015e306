#pragma once

#include <fusefit/shapes/define.hpp>
#include <fusefit/shapes/integrals.hpp>

namespace fusefit {

/// exp(-t / tau) for t >= 0, convolved with a Gaussian resolution. `sigma` may be a per-event observable.
inline pdf decay(const detail::shape_axis& t, const expression& tau, const expression& bias,
                 const expression& sigma) {
  const expression r = sigma / tau;
  // exp(r²/2 - r u) erfc(z) / 2, with u in sigmas and z = (r - u) / sqrt 2, in a form that cannot overflow.
  const auto smeared = [=](const expression& u) {
    const expression z = (r - u) / detail::sqrt_2;
    const expression scaled = 0.5 * detail::erfcx(abs(z));
    return detail::factored{select(z < 0, 1 - exp(-z * z) * scaled, scaled),
                            {select(z < 0, r * (0.5 * r - u), -0.5 * u * u)}};
  };
  const auto in_sigmas = [=](const expression& at) { return (at - bias) / sigma; };
  const detail::factored density = smeared(in_sigmas(t));
  return detail::define({
      .name = "decay",
      .over = {t},
      .arguments = {tau, bias, sigma},
      .needs = {detail::positive(tau, "tau"), detail::positive(sigma, "sigma")},
      .factor = density.factor,
      .exponent = density.exponent(),
      .log_integral =
          [=](double lo, double hi) {
            // The antiderivative is tau (Phi(u) - density). Its four terms are scaled by the larger end.
            const expression a = in_sigmas(lo);
            const expression b = in_sigmas(hi);
            const detail::factored first = smeared(a);
            const detail::factored last = smeared(b);
            const expression bell = detail::log_gaussian_integral(a, b);
            const expression top = detail::frozen(max(bell, max(first.exponent(), last.exponent())));
            const auto scaled = [&](const detail::factored& end) { return end.factor * exp(end.exponent() - top); };
            return top +
                   log(tau * (exp(bell - top) / (detail::sqrt_2 * detail::sqrt_pi) + scaled(first) - scaled(last)));
          },
  });
}

} // namespace fusefit
