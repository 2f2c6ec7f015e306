#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/error.hpp>
#include <fusefit/model/detail/exp_form.hpp>
#include <fusefit/model/detail/quadrature.hpp>

#include <array>

namespace fusefit::detail {

/// m0² u, with u = 1 - (x / m0)², in a form that is exactly 0 from the endpoint on.
template <real T>
T argus_gap(const T& x, const T& m0) {
  return max((m0 - x) * (m0 + x), 0.0);
}

/// log ∫ sqrt(u) exp(c u) du from u0 to u1: a series about c = 0, error functions below it, Dawson's above.
template <real T>
T log_root_exponential_integral(const T& c, const T& u0, const T& u1) {
  std::array<double, 14> terms{};
  for (double n = 0, factorial = 1; double& term : terms) {
    term = 1 / (factorial * (n + 1.5));
    factorial *= ++n;
  }
  const auto series = [&](const T& u) { return u * sqrt(u) * horner(terms, c * u); };
  const T rate = abs(c);
  const auto falling = [](const T& r) { return r + sqrt_pi / 2 * erfcx(r); };
  const auto rising = [](const T& r) { return r - dawson(r); };
  const T r0 = sqrt(rate * u0);
  const T r1 = sqrt(rate * u1);
  const T ratio = exp(rate * (u0 - u1));
  const T closed = select(c < 0, falling(r0) - ratio * falling(r1), rising(r1) - ratio * rising(r0));
  const auto flat = rate * u1 < 0.25;
  return log(select(flat, series(u1) - series(u0), closed / (rate * sqrt(rate)))) +
         select(flat, 0.0, c * select(c < 0, u0, u1));
}

/// log ∫ u^p exp(c u) du from u0 to u1, by quadrature in a variable that smooths the endpoint.
inline expression log_power_exponential_integral(const expression& p, const expression& c, const expression& u0,
                                                 const expression& u1) {
  const expression s = placeholder(op::dummy, 0);
  const expression u = u0 + (u1 - u0) * pow(s, 4);
  return log(4 * (u1 - u0)) + quadrature(pow(s, 3), p * log(u) + c * u, {.axes = {{{0, 1}}}}).logarithm();
}

inline plain log_power_exponential_integral(plain /*p*/, plain /*c*/, plain /*u0*/, plain /*u1*/) {
  throw usage_error("plain_nll needs integrals in closed form, and an Argus shape has one only for p = 0.5");
}

} // namespace fusefit::detail
