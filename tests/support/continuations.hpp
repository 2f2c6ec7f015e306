// The library's operations, continued to complex numbers.
#pragma once

#include "support/checks.hpp"

#include <complex>

namespace continued {

using ff::detail::op;
using complex = std::complex<double>;

/// In the whole plane.
inline complex erfcx(complex z) {
  const complex right = z.real() < 0 ? -z : z;
  const complex value{ff::detail::erfcx_real(right.real(), right.imag()),
                      ff::detail::erfcx_imag(right.real(), right.imag())};
  return z.real() < 0 ? 2.0 * std::exp(z * z) - value : value;
}

/// ln(exp(z) K_a(z)) by its integral, but for a multiple of 2πi.
inline complex log_bessel(complex a, complex z) {
  complex sum = 0.5;
  for (int k = 1; k < 1200; ++k) sum += std::exp(-z * (std::cosh(k / 100.0) - 1)) * std::cosh(a.real() * k / 100);
  return std::log(sum / 100.0);
}

/// The operations that have no branch, for complex operands.
inline std::vector<std::pair<op, complex (*)(complex, complex)>> operations() {
  static constexpr complex i{0, 1};
  static constexpr auto erfc = [](complex z) {
    return z.real() < 0 ? 2.0 - std::exp(-z * z) * erfcx(-z) : std::exp(-z * z) * erfcx(z);
  };
  return {{op::add, [](complex a, complex b) { return a + b; }},
          {op::subtract, [](complex a, complex b) { return a - b; }},
          {op::multiply, [](complex a, complex b) { return a * b; }},
          {op::divide, [](complex a, complex b) { return a / b; }},
          {op::sqrt, [](complex a, complex) { return std::sqrt(a); }},
          {op::exp, [](complex a, complex) { return std::exp(a); }},
          {op::expm1, [](complex a, complex) { return std::exp(a) - 1.0; }},
          {op::log, [](complex a, complex) { return std::log(a); }},
          {op::log1p, [](complex a, complex) { return std::log(1.0 + a); }},
          {op::sin, [](complex a, complex) { return std::sin(a); }},
          {op::cos, [](complex a, complex) { return std::cos(a); }},
          {op::atan, [](complex a, complex) { return std::atan(a); }},
          {op::tanh, [](complex a, complex) { return std::tanh(a); }},
          {op::asinh, [](complex a, complex) { return std::asinh(a); }},
          {op::erf, [](complex a, complex) { return 1.0 - erfc(a); }},
          {op::erfc, [](complex a, complex) { return erfc(a); }},
          {op::erfcx, [](complex a, complex) { return erfcx(a); }},
          {op::dawson, [](complex a, complex) { return std::sqrt(pi) / 4 * i * (erfcx(i * a) - erfcx(-i * a)); }},
          {op::voigt, [](complex a, complex b) { return (erfcx(b + i * a) + erfcx(b - i * a)) / 2.0; }},
          {op::erfcx_real, [](complex a, complex b) { return (erfcx(a + i * b) + erfcx(a - i * b)) / 2.0; }},
          {op::erfcx_imag, [](complex a, complex b) { return (erfcx(a + i * b) - erfcx(a - i * b)) / (2.0 * i); }},
          {op::log_bessel, log_bessel}};
}

} // namespace continued
