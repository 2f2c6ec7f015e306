#pragma once

#include <fusefit/math/functions.hpp>

#include <complex>
#include <utility>

namespace fusefit {

/// A complex formula, as two real ones. Numbers, parameters and expressions convert to it, so they mix freely with
/// it in `+ - * /`.
class complex_expression {
public:
  /// The number 0.
  complex_expression() = default;
  /// In Cartesian form: `complex_expression{re, im}`.
  complex_expression(expression real, expression imaginary)
      : real_(std::move(real)), imaginary_(std::move(imaginary)) {}
  /// A real formula.
  complex_expression(const expression& real) : real_(real) {} // NOLINT(*-explicit-constructor, *-pass-by-value)
  /// A real number.
  complex_expression(double number) : real_(number) {} // NOLINT(google-explicit-constructor)
  /// A complex number, such as `2.0i`.
  complex_expression(std::complex<double> number) // NOLINT(google-explicit-constructor)
      : real_(number.real()), imaginary_(number.imag()) {}

  /// The real part.
  [[nodiscard]] const expression& real() const { return real_; }
  /// The imaginary part.
  [[nodiscard]] const expression& imag() const { return imaginary_; }

  /// The sum.
  friend complex_expression operator+(const complex_expression& a, const complex_expression& b) {
    return {a.real_ + b.real_, a.imaginary_ + b.imaginary_};
  }
  /// The difference.
  friend complex_expression operator-(const complex_expression& a, const complex_expression& b) {
    return {a.real_ - b.real_, a.imaginary_ - b.imaginary_};
  }
  /// The negative.
  friend complex_expression operator-(const complex_expression& a) { return {-a.real_, -a.imaginary_}; }
  /// The product.
  friend complex_expression operator*(const complex_expression& a, const complex_expression& b) {
    return {a.real_ * b.real_ - a.imaginary_ * b.imaginary_, a.real_ * b.imaginary_ + a.imaginary_ * b.real_};
  }
  /// The quotient.
  friend complex_expression operator/(const complex_expression& a, const complex_expression& b) {
    if (detail::constant_value(b.imaginary_) == 0) return {a.real_ / b.real_, a.imaginary_ / b.real_};
    const expression inverse = 1 / (square(b.real_) + square(b.imaginary_));
    return a * complex_expression{b.real_ * inverse, -b.imaginary_ * inverse};
  }

  /// Replaces it by the sum.
  complex_expression& operator+=(const complex_expression& b) { return *this = *this + b; }
  /// Replaces it by the difference.
  complex_expression& operator-=(const complex_expression& b) { return *this = *this - b; }
  /// Replaces it by the product.
  complex_expression& operator*=(const complex_expression& b) { return *this = *this * b; }
  /// Replaces it by the quotient.
  complex_expression& operator/=(const complex_expression& b) { return *this = *this / b; }

  /// The exponential.
  friend complex_expression exp(const complex_expression& z) {
    const expression size = fusefit::exp(z.real_);
    return {size * cos(z.imaginary_), size * sin(z.imaginary_)};
  }
  /// `yes` where the condition holds, else `no`.
  friend complex_expression select(const condition& test, const complex_expression& yes,
                                   const complex_expression& no) {
    return {fusefit::select(test, yes.real_, no.real_), fusefit::select(test, yes.imaginary_, no.imaginary_)};
  }

private:
  expression real_;
  expression imaginary_;
};

/// In polar form, with the phase in radians.
inline complex_expression polar(const expression& magnitude, const expression& phase) {
  return {magnitude * cos(phase), magnitude * sin(phase)};
}

/// The complex conjugate.
inline complex_expression conj(const complex_expression& z) { return {z.real(), -z.imag()}; }

/// |z|², as `std::norm` is.
inline expression norm(const complex_expression& z) { return square(z.real()) + square(z.imag()); }

} // namespace fusefit
