// The operators and functions of expressions. A formula finds them without a namespace.
#pragma once

#include <fusefit/math/expression.hpp>

#include <cmath>
#include <concepts>
#include <utility>

namespace fusefit {

namespace detail {

/// An expression that is 1 or 0.
struct truth_value {
  expression value;
};

} // namespace detail

/// The result of comparing expressions, for `select`.
class condition {
public:
  explicit condition(detail::truth_value truth) : indicator_(std::move(truth.value)) {}

  /// 1 where the condition holds, else 0.
  [[nodiscard]] const expression& indicator() const { return indicator_; }

  template <std::same_as<bool> Bool>
  explicit operator Bool() const {
    static_assert(!std::same_as<Bool, bool>,
                  "fusefit: a formula cannot branch with if or ?:, use select(condition, a, b)");
    return false;
  }

private:
  expression indicator_;
};

// clang-format off
inline expression operator+(const expression& a, const expression& b) { return detail::record(detail::op::add, a, b); }
inline expression operator-(const expression& a, const expression& b) { return detail::record(detail::op::subtract, a, b); }
inline expression operator*(const expression& a, const expression& b) { return detail::record(detail::op::multiply, a, b); }
inline expression operator/(const expression& a, const expression& b) { return detail::record(detail::op::divide, a, b); }
inline expression operator+(const expression& a) { return a; }
inline expression operator-(const expression& a) { return -1.0 * a; }

inline expression min(const expression& a, const expression& b) { return detail::record(detail::op::min, a, b); }
inline expression max(const expression& a, const expression& b) { return detail::record(detail::op::max, a, b); }
inline expression abs(const expression& x)   { return detail::record(detail::op::abs, x); }
inline expression sqrt(const expression& x)  { return detail::record(detail::op::sqrt, x); }
inline expression exp(const expression& x)   { return detail::record(detail::op::exp, x); }
inline expression expm1(const expression& x) { return detail::record(detail::op::expm1, x); }
inline expression log(const expression& x)   { return detail::record(detail::op::log, x); }
inline expression log1p(const expression& x) { return detail::record(detail::op::log1p, x); }
inline expression sin(const expression& x)   { return detail::record(detail::op::sin, x); }
inline expression cos(const expression& x)   { return detail::record(detail::op::cos, x); }
inline expression atan(const expression& x)  { return detail::record(detail::op::atan, x); }
inline expression tanh(const expression& x)  { return detail::record(detail::op::tanh, x); }
inline expression asinh(const expression& x) { return detail::record(detail::op::asinh, x); }
inline expression erf(const expression& x)   { return detail::record(detail::op::erf, x); }
inline expression erfc(const expression& x)  { return detail::record(detail::op::erfc, x); }

inline expression square(const expression& x) { return x * x; }
inline expression tan(const expression& x)    { return sin(x) / cos(x); }
inline expression sinh(const expression& x)   { return 0.5 * (expm1(x) - expm1(-x)); }
inline expression cosh(const expression& x)   { return 0.5 * (exp(x) + exp(-x)); }

inline condition operator<(const expression& a, const expression& b)  { return condition{detail::truth_value{detail::record(detail::op::less, a, b)}}; }
inline condition operator<=(const expression& a, const expression& b) { return condition{detail::truth_value{detail::record(detail::op::less_equal, a, b)}}; }
inline condition operator>(const expression& a, const expression& b)  { return b < a; }
inline condition operator>=(const expression& a, const expression& b) { return b <= a; }
inline condition equal(const expression& a, const expression& b)      { return condition{detail::truth_value{detail::record(detail::op::equal, a, b)}}; }
inline condition operator&&(const condition& a, const condition& b)   { return condition{detail::truth_value{min(a.indicator(), b.indicator())}}; }
inline condition operator||(const condition& a, const condition& b)   { return condition{detail::truth_value{max(a.indicator(), b.indicator())}}; }
inline condition operator!(const condition& a)                        { return condition{detail::truth_value{1 - a.indicator()}}; }
// clang-format on

// These take a plain expression only: a parameter or observable stays what it was declared as.
// clang-format off
template <std::same_as<expression> E> E& operator+=(E& a, const expression& b) { return a = a + b; }
template <std::same_as<expression> E> E& operator-=(E& a, const expression& b) { return a = a - b; }
template <std::same_as<expression> E> E& operator*=(E& a, const expression& b) { return a = a * b; }
template <std::same_as<expression> E> E& operator/=(E& a, const expression& b) { return a = a / b; }
// clang-format on

/// `yes` where the condition holds, else `no`. The branch not taken may be NaN or infinite without harm.
inline expression select(const condition& test, const expression& yes, const expression& no) {
  return detail::record(detail::op::select, {test.indicator(), yes, no});
}

/// The base may be negative only under a constant whole power.
inline expression pow(const expression& base, const expression& power) {
  if (const auto n = detail::constant_value(power); n && std::abs(*n) < 1024 && 2 * *n == std::round(2 * *n)) {
    if (*n < 0) return 1 / pow(base, -*n);
    if (*n == 0) return 1.0;
    if (*n == 1) return base;
    if (*n == 0.5) return sqrt(base);
    if (*n != std::round(*n)) return pow(base, *n - 0.5) * sqrt(base);
    return std::fmod(*n, 2) == 0 ? square(pow(base, *n / 2)) : base * pow(base, *n - 1);
  }
  const expression at_zero = select(power > 0, 0.0, select(power < 0, detail::infinity, 1.0));
  return select(equal(base, 0.0), at_zero, exp(power * log(base)));
}

namespace detail {

// Declared here too, so that the library's own formulas see them beside the functions of doubles and packs.
using fusefit::abs;
using fusefit::exp;
using fusefit::log;
using fusefit::max;
using fusefit::min;
using fusefit::select;
using fusefit::sqrt;

inline expression frozen(const expression& x) { return record(op::frozen, x); }
inline expression erfcx(const expression& x) { return record(op::erfcx, x); }
inline expression dawson(const expression& x) { return record(op::dawson, x); }
inline expression voigt(const expression& x, const expression& y) { return record(op::voigt, x, y); }

constexpr bool has_expansion(op code) { return code == op::erfcx || code == op::dawson || code == op::voigt; }

/// A special function in terms of the elementary ones, with inputs 0 and 1 as its operands.
inline expression expansion(op code) {
  const expression x = placeholder(op::input, 0);
  if (code == op::voigt) return voigt_formula(x, placeholder(op::input, 1));
  return code == op::erfcx ? erfcx_formula(x) : dawson_formula(x);
}

} // namespace detail
} // namespace fusefit
