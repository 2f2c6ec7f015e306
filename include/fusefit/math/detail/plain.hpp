// A double with the functions of an expression. A formula that is generic in its number type computes with this
// where it would record with `expression`, and the compiler can inline all of it.
#pragma once

#include <fusefit/detail/math/scalar.hpp>

#include <cmath>
#include <optional>

namespace fusefit::detail {

struct plain;

/// What `condition` is to expressions.
struct plain_condition {
  bool holds = false;

  [[nodiscard]] plain indicator() const;

  friend plain_condition operator&&(plain_condition a, plain_condition b) { return {a.holds && b.holds}; }
  friend plain_condition operator||(plain_condition a, plain_condition b) { return {a.holds || b.holds}; }
  friend plain_condition operator!(plain_condition a) { return {!a.holds}; }
};

struct plain {
  double value = 0;

  plain() = default;
  plain(double number) : value(number) {} // NOLINT(google-explicit-constructor)

  // clang-format off
  friend plain operator+(plain a, plain b) { return a.value + b.value; }
  friend plain operator-(plain a, plain b) { return a.value - b.value; }
  friend plain operator*(plain a, plain b) { return a.value * b.value; }
  friend plain operator/(plain a, plain b) { return a.value / b.value; }
  friend plain operator+(plain a) { return a; }
  friend plain operator-(plain a) { return -a.value; }
  plain& operator+=(plain b) { return *this = *this + b; }
  plain& operator-=(plain b) { return *this = *this - b; }
  plain& operator*=(plain b) { return *this = *this * b; }
  plain& operator/=(plain b) { return *this = *this / b; }

  friend plain_condition operator<(plain a, plain b)  { return {a.value < b.value}; }
  friend plain_condition operator<=(plain a, plain b) { return {a.value <= b.value}; }
  friend plain_condition operator>(plain a, plain b)  { return b < a; }
  friend plain_condition operator>=(plain a, plain b) { return b <= a; }
  friend plain_condition equal(plain a, plain b)      { return {a.value == b.value}; }

  friend plain min(plain a, plain b) { return min(a.value, b.value); }
  friend plain max(plain a, plain b) { return max(a.value, b.value); }
  friend plain pow(plain a, plain b) { return std::pow(a.value, b.value); }
  friend plain square(plain x) { return x * x; }
  friend plain abs(plain x) { return std::abs(x.value); }
  friend plain sqrt(plain x) { return std::sqrt(x.value); }
  friend plain exp(plain x) { return std::exp(x.value); }
  friend plain expm1(plain x) { return std::expm1(x.value); }
  friend plain log(plain x) { return std::log(x.value); }
  friend plain log1p(plain x) { return std::log1p(x.value); }
  friend plain sin(plain x) { return std::sin(x.value); }
  friend plain cos(plain x) { return std::cos(x.value); }
  friend plain tan(plain x) { return std::tan(x.value); }
  friend plain atan(plain x) { return std::atan(x.value); }
  friend plain atan2(plain y, plain x) { return std::atan2(y.value + 0.0, x.value + 0.0); } // -0 counts as 0
  friend plain sinh(plain x) { return std::sinh(x.value); }
  friend plain cosh(plain x) { return std::cosh(x.value); }
  friend plain tanh(plain x) { return std::tanh(x.value); }
  friend plain asinh(plain x) { return std::asinh(x.value); }
  friend plain erf(plain x) { return std::erf(x.value); }
  friend plain erfc(plain x) { return std::erfc(x.value); }
  // clang-format on
};

inline plain select(plain_condition test, plain yes, plain no) { return test.holds ? yes : no; }
inline plain plain_condition::indicator() const { return holds ? 1.0 : 0.0; }

inline std::optional<double> constant_value(plain x) { return x.value; }
inline plain frozen(plain x) { return x; }
inline plain sealed(plain x) { return x; }
plain erfcx(plain x);
plain dawson(plain x);
plain voigt(plain x, plain y);
plain log_bessel(plain order, plain z);
plain lgamma(plain x);

} // namespace fusefit::detail
