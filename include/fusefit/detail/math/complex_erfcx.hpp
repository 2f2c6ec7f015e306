// The complex error function, as erfcx(z) = exp(z²) erfc(z) for Re z >= 0. That is Faddeeva's w(iz).
#pragma once

#include <fusefit/detail/math/coefficients.hpp>
#include <fusefit/detail/math/scalar.hpp>

#include <array>
#include <cstddef>

namespace fusefit::detail {

/// A complex number whose parts are doubles, SIMD packs or recorded formulas.
template <real T>
struct complex_of {
  T re, im;

  friend complex_of operator*(const complex_of& a, const complex_of& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend complex_of operator*(const T& scale, const complex_of& z) { return {scale * z.re, scale * z.im}; }
  friend complex_of operator+(const complex_of& a, const complex_of& b) { return {a.re + b.re, a.im + b.im}; }
  friend complex_of operator+(const T& x, const complex_of& z) { return {x + z.re, z.im}; }

  [[nodiscard]] T norm() const { return re * re + im * im; }
  [[nodiscard]] complex_of inverse() const { return T(1.0) / norm() * complex_of{re, T(-1.0) * im}; }
};

/// A polynomial with real coefficients at a complex point, in two multiplications a term (Goertzel's recurrence).
template <real T, std::size_t N>
complex_of<T> complex_horner(const std::array<double, N>& c, const complex_of<T>& z) {
  const T twice_real = z.re + z.re;
  const T norm = z.norm();
  T next = T(c[N - 2]) + twice_real * T(c[N - 1]);
  T after = T(c[N - 1]);
  for (std::size_t k = N - 3; k > 0; --k) {
    const T current = twice_real * next + (T(c[k]) - norm * after);
    after = next;
    next = current;
  }
  return (T(c[0]) - norm * after) + next * z;
}

/// By Weideman's rational series (SIAM J. Numer. Anal. 31, 1497), which has no branches. Its error is a few 1e-15
/// of its modulus. `Sum` adds the series up.
template <real T, auto Sum = complex_horner<T, complex_erfcx_series.size()>>
complex_of<T> complex_erfcx(const complex_of<T>& z) {
  const complex_of<T> inverse = (T(complex_erfcx_pivot) + z).inverse();
  const complex_of<T> in_disc = T(-1.0) + T(2 * complex_erfcx_pivot) * inverse;
  return inverse * (T(1 / sqrt_pi) + T(2.0) * inverse * Sum(complex_erfcx_series, in_disc));
}

inline double erfcx_real(double x, double y) { return complex_erfcx<double>({x, y}).re; }
inline double erfcx_imag(double x, double y) { return complex_erfcx<double>({x, y}).im; }

/// Its derivative, given its `value`. Far out the differential equation cancels, and the asymptotic series is used.
template <real T>
complex_of<T> complex_erfcx_slope(const complex_of<T>& z, const complex_of<T>& value) {
  constexpr std::array series{-1.0, 1.5, -3.75, 13.125, -59.0625, 324.84375};
  const complex_of<T> close = T(-2 / sqrt_pi) + T(2.0) * (z * value);
  const complex_of<T> small = (z * z).inverse();
  const complex_of<T> far = T(1 / sqrt_pi) * (small * complex_horner(series, small));
  const auto is_close = z.norm() < T(400.0);
  return {select(is_close, close.re, far.re), select(is_close, close.im, far.im)};
}

} // namespace fusefit::detail
