// The operators and functions of expressions. A formula finds them without a namespace.
#pragma once

#include <fusefit/detail/math/scalar.hpp>
#include <fusefit/math/detail/term.hpp>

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
  /// @private
  explicit condition(detail::truth_value truth) : indicator_(std::move(truth.value)) {}

  /// 1 where the condition holds, else 0.
  [[nodiscard]] const expression& indicator() const { return indicator_; }

  /// Never compiles: a formula is recorded once for all events, so it branches through `select`.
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
/// The sum.
inline expression operator+(const expression& a, const expression& b) { return detail::record(detail::op::add, a, b); }
/// The difference.
inline expression operator-(const expression& a, const expression& b) { return detail::record(detail::op::subtract, a, b); }
/// The product.
inline expression operator*(const expression& a, const expression& b) { return detail::record(detail::op::multiply, a, b); }
/// The quotient.
inline expression operator/(const expression& a, const expression& b) { return detail::record(detail::op::divide, a, b); }
/// `a` itself.
inline expression operator+(const expression& a) { return a; }
/// The negative.
inline expression operator-(const expression& a) { return -1.0 * a; }

/// The lesser. In a tie it has the derivatives of `b`.
inline expression min(const expression& a, const expression& b) { return detail::record(detail::op::min, a, b); }
/// The greater. In a tie it has the derivatives of `b`.
inline expression max(const expression& a, const expression& b) { return detail::record(detail::op::max, a, b); }
/// |x|.
inline expression abs(const expression& x) { return detail::record(detail::op::abs, x); }
/// The square root. At 0 its derivative is taken as 0.
inline expression sqrt(const expression& x) { return detail::record(detail::op::sqrt, x); }
/// The exponential.
inline expression exp(const expression& x) { return detail::record(detail::op::exp, x); }
/// exp(x) - 1, without losing the digits of a small x.
inline expression expm1(const expression& x) { return detail::record(detail::op::expm1, x); }
/// The natural logarithm.
inline expression log(const expression& x) { return detail::record(detail::op::log, x); }
/// log(1 + x), without losing the digits of a small x.
inline expression log1p(const expression& x) { return detail::record(detail::op::log1p, x); }
/// The sine of an angle in radians.
inline expression sin(const expression& x) { return detail::record(detail::op::sin, x); }
/// The cosine of an angle in radians.
inline expression cos(const expression& x) { return detail::record(detail::op::cos, x); }
/// The inverse tangent, in radians.
inline expression atan(const expression& x) { return detail::record(detail::op::atan, x); }
/// The hyperbolic tangent.
inline expression tanh(const expression& x) { return detail::record(detail::op::tanh, x); }
/// The inverse hyperbolic sine.
inline expression asinh(const expression& x) { return detail::record(detail::op::asinh, x); }
/// The error function.
inline expression erf(const expression& x) { return detail::record(detail::op::erf, x); }
/// 1 - erf(x), without losing the digits of its tail.
inline expression erfc(const expression& x) { return detail::record(detail::op::erfc, x); }

/// x².
inline expression square(const expression& x) { return x * x; }
/// The tangent of an angle in radians.
inline expression tan(const expression& x) { return sin(x) / cos(x); }
/// The hyperbolic sine.
inline expression sinh(const expression& x) { return 0.5 * (expm1(x) - expm1(-x)); }
/// The hyperbolic cosine.
inline expression cosh(const expression& x) { return 0.5 * (exp(x) + exp(-x)); }

/// Whether a is below b. No comparison with NaN holds.
inline condition operator<(const expression& a, const expression& b) { return condition{detail::truth_value{detail::record(detail::op::less, a, b)}}; }
/// Whether a is not above b.
inline condition operator<=(const expression& a, const expression& b) { return condition{detail::truth_value{detail::record(detail::op::less_equal, a, b)}}; }
/// Whether a is above b.
inline condition operator>(const expression& a, const expression& b) { return b < a; }
/// Whether a is not below b.
inline condition operator>=(const expression& a, const expression& b) { return b <= a; }
/// Whether a and b have the same value. `==` compares handles, not values.
inline condition equal(const expression& a, const expression& b) { return condition{detail::truth_value{detail::record(detail::op::equal, a, b)}}; }
/// Whether both hold.
inline condition operator&&(const condition& a, const condition& b) { return condition{detail::truth_value{min(a.indicator(), b.indicator())}}; }
/// Whether either holds.
inline condition operator||(const condition& a, const condition& b) { return condition{detail::truth_value{max(a.indicator(), b.indicator())}}; }
/// Whether it does not hold.
inline condition operator!(const condition& a) { return condition{detail::truth_value{1 - a.indicator()}}; }
// clang-format on

// These take a plain expression only: a parameter or observable stays what it was declared as.
// clang-format off
/// Replaces `a` by a + b.
template <std::same_as<expression> E> E& operator+=(E& a, const expression& b) { return a = a + b; }
/// Replaces `a` by a - b.
template <std::same_as<expression> E> E& operator-=(E& a, const expression& b) { return a = a - b; }
/// Replaces `a` by a * b.
template <std::same_as<expression> E> E& operator*=(E& a, const expression& b) { return a = a * b; }
/// Replaces `a` by a / b.
template <std::same_as<expression> E> E& operator/=(E& a, const expression& b) { return a = a / b; }
// clang-format on

/// `yes` where the condition holds, else `no`. The branch not taken may be NaN or infinite without harm.
expression select(const condition& test, const expression& yes, const expression& no);

/// The base may be negative only under a constant whole power.
expression pow(const expression& base, const expression& power);

/// ln |Γ(x)|, which is infinite at 0, -1, -2, ...
expression lgamma(const expression& x);

/// The angle of the point (x, y), from -pi to pi. It is 0 at the origin, and pi where y is 0 and x is negative.
expression atan2(const expression& y, const expression& x);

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
inline expression sealed(const expression& x) { return record(op::sealed, x); }
inline expression erfcx(const expression& x) { return record(op::erfcx, x); }
inline expression dawson(const expression& x) { return record(op::dawson, x); }
inline expression erfcx_real(const expression& x, const expression& y) { return record(op::erfcx_real, x, y); }
inline expression erfcx_imag(const expression& x, const expression& y) { return record(op::erfcx_imag, x, y); }
inline expression log_bessel(const expression& order, const expression& z) {
  return record(op::log_bessel, order, z);
}
inline expression voigt(const expression& x, const expression& y) { return record(op::voigt, x, y); }

} // namespace detail
} // namespace fusefit
