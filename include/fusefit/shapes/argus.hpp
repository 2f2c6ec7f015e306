#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

#include <vector>

namespace fusefit {
namespace detail {

/// log ∫ sqrt(u) exp(c u) du from u0 to u1: a series about c = 0, error functions below it, Dawson's above.
inline expression log_root_exponential_integral(const expression& c, const expression& u0, const expression& u1) {
  std::vector<expression> terms;
  for (double n = 0, factorial = 1; terms.size() < 14; factorial *= ++n)
    terms.emplace_back(1 / (factorial * (n + 1.5)));
  const auto series = [&](const expression& u) { return u * sqrt(u) * horner(terms, c * u); };

  const expression rate = abs(c);
  const auto falling = [](const expression& r) { return r + sqrt_pi / 2 * erfcx(r); };
  const auto rising = [](const expression& r) { return r - dawson(r); };
  const expression r0 = sqrt(rate * u0);
  const expression r1 = sqrt(rate * u1);
  const expression ratio = exp(rate * (u0 - u1));
  const expression closed = select(c < 0, falling(r0) - ratio * falling(r1), rising(r1) - ratio * rising(r0));

  const condition flat = rate * u1 < 0.25;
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

} // namespace detail

/// x u^p exp(c u), with u = 1 - (x / m0)², and 0 from m0 on. Any p but the constant 0.5 takes quadrature.
inline pdf argus(const detail::shape_axis& x, const expression& m0, const expression& c,
                 const expression& p = 0.5) {
  const bool root = detail::constant_value(p) == 0.5;
  // m0² u, in a form that is exactly 0 at the endpoint.
  const auto gap = [=](const expression& at) { return max((m0 - at) * (m0 + at), 0.0); };
  const auto u = [=](const expression& at) { return gap(at) / square(m0); };
  const condition inside = gap(x) > 0;
  const double start = x.windows().front().lo;
  return detail::define({
      .name = "argus",
      .over = {x},
      .arguments = {m0, c, p},
      .needs = {detail::not_negative(start, "the start of the range"),
                detail::positive(m0 - start, "m0 minus the start of the range")},
      .factor = root ? x * sqrt(gap(x)) / m0 : x * inside.indicator(),
      .exponent = root ? c * u(x) : c * u(x) + p * log(select(inside, u(x), 1.0)),
      .log_integral =
          [=](double lo, double hi) {
            // An empty window gets a stand-in, so that its quadrature does not fail.
            const expression top = select(u(hi) < u(lo), u(lo), 1.0);
            const expression in_u = root ? detail::log_root_exponential_integral(c, u(hi), top)
                                         : detail::log_power_exponential_integral(p, c, u(hi), top);
            return select(u(hi) < u(lo), log(0.5 * square(m0)) + in_u, -detail::infinity);
          },
  });
}

} // namespace fusefit
