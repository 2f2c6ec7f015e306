// The table of operations: all that the library knows about each. operation_table.hpp refuses a row that lacks any
// of
//
//   facts    its name, its number of operands, and its text in a device's kernel
//   value    written once for doubles and SIMD packs
//   a derivative, in terms of the operands and the result y:
//            `slope`, or `slope_in_a` and `slope_in_b`; the branch that is `taken`; or `has_no_slope`;
//            or for a look-up, the `slope_op` that reads the same table
//   bounds   an interval that holds its value for all operands in the given ones
//   gentle   where a few samples show all that it does
//   leeway_of
//            how far its value y strays while its operands stay within their discs
#pragma once

#include <fusefit/detail/math/bessel.hpp>
#include <fusefit/detail/math/complex_erfcx.hpp>
#include <fusefit/detail/math/special.hpp>
#include <fusefit/math/detail/disc_arithmetic.hpp>
#include <fusefit/math/detail/interval_arithmetic.hpp>
#include <fusefit/math/detail/op.hpp>
#include <fusefit/math/detail/piecewise.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fusefit::detail {

enum class op_kind : std::uint8_t {
  arithmetic,
  lookup,     ///< reads an attached table, which comes before its operand
  quadrature, ///< has no value of its own: detail/integrate fills that in
  leaf,
};

struct op_facts {
  std::string_view name;
  std::string_view sign{}; ///< if it is written between its operands
  op_kind kind = op_kind::arithmetic;
  std::size_t arity = 0;
  std::string_view kernel{}; ///< with #a, #b and #c for the operands, and #t for the table
  bool switches = false;     ///< it changes branch somewhere, and so may make a kink or a step
  bool discrete = false;     ///< its value is never rounded
  bool composite = false;    ///< a kernel defines it from `value`, in terms of the other operations
};

/// An operation that is `yes` where `test` is not 0, else `no`, has the derivatives of that one.
template <std::copyable T>
struct branch {
  T test, yes, no;
};

template <op Code>
struct operation {};

// clang-format off

// Arithmetic.

template <> struct operation<op::add> {
  static constexpr op_facts facts{.name = "add", .sign = "+", .arity = 2, .kernel = "#a + #b"};
  template <real T> static T value(T a, T b) { return a + b; }
  template <real T> static T slope_in_a(T, T, T) { return 1.0; }
  template <real T> static T slope_in_b(T, T, T) { return 1.0; }
  static interval bounds(interval a, interval b) { return hull({a.lo + b.lo, a.hi + b.hi}); }
  static constexpr auto gentle = gentle_if::always;
  static leeway leeway_of(disc a, disc b, double) { return a + b; }
};

template <> struct operation<op::subtract> {
  static constexpr op_facts facts{.name = "subtract", .sign = "-", .arity = 2, .kernel = "#a - #b"};
  template <real T> static T value(T a, T b) { return a - b; }
  template <real T> static T slope_in_a(T, T, T) { return 1.0; }
  template <real T> static T slope_in_b(T, T, T) { return -1.0; }
  static interval bounds(interval a, interval b) { return hull({a.lo - b.hi, a.hi - b.lo}); }
  static constexpr auto gentle = gentle_if::always;
  static leeway leeway_of(disc a, disc b, double) { return a + b; }
};

template <> struct operation<op::multiply> {
  static constexpr op_facts facts{.name = "multiply", .sign = "*", .arity = 2, .kernel = "#a * #b"};
  template <real T> static T value(T a, T b) { return a * b; }
  template <real T> static T slope_in_a(T, T b, T) { return b; }
  template <real T> static T slope_in_b(T a, T, T) { return a; }
  static interval bounds(interval a, interval b) { return interval_product(a, b); }
  static constexpr auto gentle = gentle_if::always;
  static leeway leeway_of(disc a, disc b, double) { return (abs(b.centre) + b.radius) * a + abs(a.centre) * b; }
};

template <> struct operation<op::divide> {
  static constexpr op_facts facts{.name = "divide", .sign = "/", .arity = 2, .kernel = "#a / #b"};
  template <real T> static T value(T a, T b) { return a / b; }
  template <real T> static T slope_in_a(T, T b, T) { return 1 / b; }
  template <real T> static T slope_in_b(T, T b, T y) { return -1 * (y * (1 / b)); }
  static interval bounds(interval a, interval b) { return b.lo < 0 && b.hi >= 0 ? anything : interval_product(a, {1 / b.hi, 1 / (b.lo + 0.0)}); }
  static constexpr auto gentle = gentle_if::divisor_is_clear_of_zero;
  static leeway leeway_of(disc a, disc b, double y) { return 1 / on_disc::clearance(abs(b.centre), b) * (a + abs(y) * b); }
};

// Branches. A comparison gives 1 or 0.

template <> struct operation<op::min> {
  static constexpr op_facts facts{.name = "min", .arity = 2, .kernel = "lesser(#a, #b)", .switches = true};
  template <real T> static T value(T a, T b) { return min(a, b); }
  template <real T> static branch<T> taken(T a, T b) { return {a < b, a, b}; }
  static interval bounds(interval a, interval b) { return hull({min(a.lo, b.lo), min(a.hi, b.hi)}); }
  static constexpr auto gentle = gentle_if::operands_never_meet;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::if_apart(a, b, a.centre < b.centre ? a : b); }
};

template <> struct operation<op::max> {
  static constexpr op_facts facts{.name = "max", .arity = 2, .kernel = "greater(#a, #b)", .switches = true};
  template <real T> static T value(T a, T b) { return max(a, b); }
  template <real T> static branch<T> taken(T a, T b) { return {b < a, a, b}; }
  static interval bounds(interval a, interval b) { return hull({max(a.lo, b.lo), max(a.hi, b.hi)}); }
  static constexpr auto gentle = gentle_if::operands_never_meet;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::if_apart(a, b, b.centre < a.centre ? a : b); }
};

template <> struct operation<op::less> {
  static constexpr op_facts facts{.name = "less", .sign = "<", .arity = 2, .kernel = "#a < #b ? ONE : ZERO", .switches = true, .discrete = true};
  template <real T> static T value(T a, T b) { return select(a < b, T(1.0), T(0.0)); }
  static constexpr bool has_no_slope = true;
  static interval bounds(interval a, interval b) { return truth(a.hi < b.lo, a.lo < b.hi); }
  static constexpr auto gentle = gentle_if::never;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::if_apart(a, b, {}); }
};

template <> struct operation<op::less_equal> {
  static constexpr op_facts facts{.name = "less_equal", .sign = "<=", .arity = 2, .kernel = "#a <= #b ? ONE : ZERO", .switches = true, .discrete = true};
  template <real T> static T value(T a, T b) { return select(a <= b, T(1.0), T(0.0)); }
  static constexpr bool has_no_slope = true;
  static interval bounds(interval a, interval b) { return truth(a.hi <= b.lo, a.lo <= b.hi); }
  static constexpr auto gentle = gentle_if::never;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::if_apart(a, b, {}); }
};

template <> struct operation<op::equal> {
  static constexpr op_facts facts{.name = "equal", .arity = 2, .kernel = "#a == #b ? ONE : ZERO", .discrete = true};
  template <real T> static T value(T a, T b) { return select(a == b, T(1.0), T(0.0)); }
  static constexpr bool has_no_slope = true;
  static interval bounds(interval a, interval b) { return truth(a.width() == 0 && a == b, a.lo <= b.hi && b.lo <= a.hi); }
  static constexpr auto gentle = gentle_if::never;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::if_apart(a, b, {}); }
};

template <> struct operation<op::select> {
  static constexpr op_facts facts{.name = "select", .arity = 3, .kernel = "#a != ZERO ? #b : #c"};
  template <real T> static T value(T a, T b, T c) { return select(a == T(0.0), c, b); }
  template <real T> static branch<T> taken(T a, T b, T c) { return {a, b, c}; }
  static interval bounds(interval a, interval b, interval c) {
    return a.lo == a.hi ? (a.lo != 0 ? b : c) : hull({b.lo, b.hi, c.lo, c.hi});
  }
  static constexpr auto gentle = gentle_if::test_is_settled;
  static leeway leeway_of(disc a, disc b, disc c, double) { return a.radius != 0 ? on_disc::if_apart(a, {}, b) : (a.centre != 0 ? b : c); }
};

template <> struct operation<op::abs> {
  static constexpr op_facts facts{.name = "abs", .arity = 1, .kernel = "fabs(#a)", .switches = true};
  template <real T> static T value(T a) { return abs(a); }
  template <real T> static T slope(T a, T) { return select(a < 0, -1.0, 1.0); }
  static interval bounds(interval a) { return magnitude(a); }
  static constexpr auto gentle = gentle_if::of_one_sign;
  static leeway leeway_of(disc a, double) { return on_disc::if_apart(a, {}, a); }
};

// Elementary functions.

/// Its slope is 0 at 0, so that a root which has been clamped to 0 has the derivative of a constant.
template <> struct operation<op::sqrt> {
  static constexpr op_facts facts{.name = "sqrt", .arity = 1, .kernel = "sqrt(#a)"};
  template <real T> static T value(T a) { return sqrt(a); }
  template <real T> static T slope(T a, T y) { return 0.5 * select(0 < a, 1 / y, 0.0); }
  static interval bounds(interval a) { return monotonic(value<double>, a, 0); }
  static constexpr auto gentle = gentle_if::clear_of_zero;
  static leeway leeway_of(disc a, double y) { return 1 / (y + sqrt(on_disc::clearance(a.centre, a))) * a; }
};

template <> struct operation<op::exp> {
  static constexpr op_facts facts{.name = "exp", .arity = 1, .kernel = "exponential(#a)"};
  template <real T> static T value(T a) { return exp(a); }
  template <real T> static T slope(T, T y) { return y; }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::exponential(a); }
};

template <> struct operation<op::expm1> {
  static constexpr op_facts facts{.name = "expm1", .arity = 1, .kernel = "expm1(#a)"};
  template <real T> static T value(T a) { return expm1(a); }
  template <real T> static T slope(T a, T) { return exp(a); }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::exponential(a); }
};

template <> struct operation<op::log> {
  static constexpr op_facts facts{.name = "log", .arity = 1, .kernel = "log(#a)"};
  template <real T> static T value(T a) { return log(a); }
  template <real T> static T slope(T a, T) { return 1 / a; }
  static interval bounds(interval a) { return monotonic(value<double>, a, 0); }
  static constexpr auto gentle = gentle_if::clear_of_zero;
  static leeway leeway_of(disc a, double) { return on_disc::logarithm(a.centre, a); }
};

template <> struct operation<op::log1p> {
  static constexpr op_facts facts{.name = "log1p", .arity = 1, .kernel = "log1p(#a)"};
  template <real T> static T value(T a) { return log1p(a); }
  template <real T> static T slope(T a, T) { return 1 / (1 + a); }
  static interval bounds(interval a) { return monotonic(value<double>, a, -1); }
  static constexpr auto gentle = gentle_if::clear_of_minus_one;
  static leeway leeway_of(disc a, double) { return on_disc::logarithm(1 + a.centre, a); }
};

template <> struct operation<op::sin> {
  static constexpr op_facts facts{.name = "sin", .arity = 1, .kernel = "sin(#a)"};
  template <real T> static T value(T a) { return sin(a); }
  template <real T> static T slope(T a, T) { return cos(a); }
  static interval bounds(interval a) { return interval_sine(a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::wave(a); }
};

template <> struct operation<op::cos> {
  static constexpr op_facts facts{.name = "cos", .arity = 1, .kernel = "cos(#a)"};
  template <real T> static T value(T a) { return cos(a); }
  template <real T> static T slope(T a, T) { return -1 * sin(a); }
  static interval bounds(interval a) { return interval_sine({a.lo + pi / 2, a.hi + pi / 2}); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::wave(a); }
};

template <> struct operation<op::atan> {
  static constexpr op_facts facts{.name = "atan", .arity = 1, .kernel = "atan(#a)"};
  template <real T> static T value(T a) { return atan(a); }
  template <real T> static T slope(T a, T) { return 1 / (1 + a * a); }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief_or_clear_of_zero;
  static leeway leeway_of(disc a, double) { return std::pow(on_disc::clearance(std::hypot(1.0, a.centre), a), -2) * a; }
};

template <> struct operation<op::tanh> {
  static constexpr op_facts facts{.name = "tanh", .arity = 1, .kernel = "tanh(#a)"};
  template <real T> static T value(T a) { return tanh(a); }
  template <real T> static T slope(T, T y) { return 1 - y * y; }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::hyperbolic_tangent(a); }
};

template <> struct operation<op::asinh> {
  static constexpr op_facts facts{.name = "asinh", .arity = 1, .kernel = "asinh(#a)"};
  template <real T> static T value(T a) { return asinh(a); }
  template <real T> static T slope(T a, T) { return 1 / sqrt(1 + a * a); }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief_or_clear_of_zero;
  static leeway leeway_of(disc a, double) { return 1 / on_disc::clearance(std::hypot(1.0, a.centre), a) * a; }
};

// Special functions.

template <> struct operation<op::erf> {
  static constexpr op_facts facts{.name = "erf", .arity = 1, .kernel = "erf(#a)"};
  template <real T> static T value(T a) { return erf(a); }
  template <real T> static T slope(T a, T) { return 2 / sqrt_pi * exp(-1 * (a * a)); }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::error_function(a); }
};

template <> struct operation<op::erfc> {
  static constexpr op_facts facts{.name = "erfc", .arity = 1, .kernel = "erfc(#a)"};
  template <real T> static T value(T a) { return erfc(a); }
  template <real T> static T slope(T a, T) { return -2 / sqrt_pi * exp(-1 * (a * a)); }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return on_disc::error_function(a); }
};

template <> struct operation<op::erfcx> {
  static constexpr op_facts facts{.name = "erfcx", .arity = 1, .kernel = "scaled_erfc(#a)", .composite = true};
  template <real T> static T value(T a) { return erfcx_formula(a); }
  template <real T> static T slope(T a, T y) { return 2 * (a * y - 1 / sqrt_pi); }
  static interval bounds(interval a) { return monotonic(value<double>, a, 0); }
  static constexpr auto gentle = gentle_if::brief_or_clear_of_zero;
  static leeway leeway_of(disc a, double) { return on_disc::scaled_error_function(a, {}); }
};

/// It rises to one peak, and falls from there.
template <> struct operation<op::dawson> {
  static constexpr op_facts facts{.name = "dawson", .arity = 1, .kernel = "dawson(#a)", .composite = true};
  template <real T> static T value(T a) { return dawson_formula(a); }
  template <real T> static T slope(T a, T y) { return 1 - 2 * (a * y); }
  static interval bounds(interval a) { return a.contains(0.9241388730045918) ? interval{0, 0.5410442246351818} : monotonic(value<double>, a, 0); }
  static constexpr auto gentle = gentle_if::brief_or_clear_of_zero;
  static leeway leeway_of(disc a, double) { return a.centre > a.on_interval() ? on_disc::scaled_error_function({}, a) : unbounded; }
};

/// It falls with |a|, and changes with b no faster than b changes. Its slopes are those of its own formula, since
/// Faddeeva's differential equation loses its digits in the tails.
template <> struct operation<op::voigt> {
  static constexpr op_facts facts{.name = "voigt", .arity = 2, .kernel = "voigt(#a, #b)", .composite = true};
  template <real T> static T value(T a, T b) { return voigt_formula(a, b); }
  template <real T> static T slope_in_a(T a, T b, T) { return slope_of_formula(op::voigt, a, b, 0); }
  template <real T> static T slope_in_b(T a, T b, T) { return slope_of_formula(op::voigt, a, b, 1); }
  static interval bounds(interval a, interval b) {
    if (!(b.lo > 0)) return {0, 1};
    const double leeway = b.hi / b.lo;
    return hull({value(magnitude(a).hi, b.lo) / leeway, value(magnitude(a).lo, b.lo) * leeway});
  }
  static constexpr auto gentle = gentle_if::flat_or_very_brief;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::voigt(a, b); }
};

/// The real or the imaginary part of erfcx(a + ib), for a >= 0. There it is no larger than 1 or 0.76 / |z|, and
/// its derivative than 1.13 or 1.1 / |z|².
template <bool IsReal> struct part_of_erfcx {
  template <real T> static T part(const complex_of<T>& z) { return IsReal ? z.re : z.im; }
  template <real T> static T value(T a, T b) { return part(complex_erfcx<T>({a, b})); }
  template <real T> static complex_of<T> derivative(T a, T b) { return complex_erfcx_slope<T>({a, b}, {erfcx_real(a, b), erfcx_imag(a, b)}); }
  template <real T> static T slope_in_a(T a, T b, T) { return part(derivative(a, b)); }
  template <real T> static T slope_in_b(T a, T b, T) { return IsReal ? -1 * derivative(a, b).im : derivative(a, b).re; }
  static interval bounds(interval a, interval b) {
    a = {max(a.lo, 0.0), max(a.hi, 0.0)};
    const double nearest = std::hypot(a.lo, magnitude(b).lo);
    const double size = min(1.0, 0.76 / nearest);
    const double reach = min(1.13, 1.1 / (nearest * nearest)) * std::hypot(a.width(), b.width()) / 2;
    const double middle = value(a.middle(), b.middle());
    return {max(-size, middle - reach), min(size, middle + reach)};
  }
  static constexpr auto gentle = gentle_if::both_brief_or_clear_of_zero;
  static leeway leeway_of(disc a, disc b, double) { return on_disc::scaled_error_function(a, b); }
};
template <> struct operation<op::erfcx_real> : part_of_erfcx<true> {
  static constexpr op_facts facts{.name = "erfcx_real", .arity = 2, .kernel = "scaled_erfc_real(#a, #b)", .composite = true};
};
template <> struct operation<op::erfcx_imag> : part_of_erfcx<false> {
  static constexpr op_facts facts{.name = "erfcx_imag", .arity = 2, .kernel = "scaled_erfc_imag(#a, #b)", .composite = true};
};

/// ln(exp(b) K_a(b)) for b > 0, or a derivative of it in the order a. Each only rises or only falls with b, and with a
/// on either side of 0. The slope of the first is at most (2 |a| + 1) / Re b.
template <std::size_t Derivative> struct log_bessel_derivative {
  template <real T> static T value(T a, T b) { return log_bessel_k_formula<Derivative>(a, b); }
  /// K_(a+1) / K_a, which gives the slopes in b.
  template <real T> static T ratio(T a, T b) { return exp(log_bessel(a + 1, b) - log_bessel(a, b)); }
  static interval bounds(interval a, interval b) {
    if (Derivative != 1) a = magnitude(a);
    if (a.width() == 0) return hull({value(a.lo, b.lo), value(a.lo, b.hi)});
    return hull({value(a.lo, b.lo), value(a.lo, b.hi), value(a.hi, b.lo), value(a.hi, b.hi)});
  }
  static bool gentle(const ranges_at_step& at) { return gentle_if::brief(at) && gentle_if::is_clear_of_zero(at.b); }
  static leeway leeway_of(disc a, disc b, double) {
    return Derivative == 0 && a.radius == 0 ? (2 * abs(a.centre) + 1) / on_disc::clearance(b.centre, b) * b : unbounded;
  }
};
template <> struct operation<op::log_bessel> : log_bessel_derivative<0> {
  static constexpr op_facts facts{.name = "log_bessel", .arity = 2, .kernel = "log_bessel(#a, #b, 0)"};
  template <real T> static T slope_in_a(T a, T b, T) { return log_bessel_slope(a, b); }
  template <real T> static T slope_in_b(T a, T b, T) { return 1 + a / b - ratio(a, b); }
};
template <> struct operation<op::log_bessel_slope> : log_bessel_derivative<1> {
  static constexpr op_facts facts{.name = "log_bessel_slope", .arity = 2, .kernel = "log_bessel(#a, #b, 1)"};
  template <real T> static T slope_in_a(T a, T b, T) { return log_bessel_curvature(a, b); }
  template <real T> static T slope_in_b(T a, T b, T y) { return 1 / b - ratio(a, b) * (log_bessel_slope(a + 1, b) - y); }
};
template <> struct operation<op::log_bessel_curvature> : log_bessel_derivative<2> {
  static constexpr op_facts facts{.name = "log_bessel_curvature", .arity = 2, .kernel = "log_bessel(#a, #b, 2)"};
  static constexpr bool has_no_slope = true;
};

// Markers, which steer differentiation and integration.

/// Its operand, with no derivative.
template <> struct operation<op::frozen> {
  static constexpr op_facts facts{.name = "frozen", .arity = 1, .kernel = "#a"};
  template <real T> static T value(T a) { return a; }
  static constexpr bool has_no_slope = true;
  static interval bounds(interval a) { return hull({a.lo, a.hi}); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc a, double) { return a; }
};

/// What a sum of exponentials is scaled by to keep it in range. Fast evaluation takes one that varies as 0.
template <> struct operation<op::shift> : operation<op::frozen> {
  static constexpr op_facts facts{.name = "shift", .arity = 1, .kernel = "#a"};
};

/// exp(a - frozen(a)): 1, with the derivatives of the exponential.
template <> struct operation<op::unit> {
  static constexpr op_facts facts{.name = "unit", .arity = 1, .kernel = "ONE"};
  template <real T> static T value(T) { return T(1.0); }
  template <real T> static T slope(T, T y) { return y; }
  static interval bounds(interval a) { return monotonic(value<double>, a); }
  static constexpr auto gentle = gentle_if::brief;
  static leeway leeway_of(disc, double) { return {}; }
};

/// Its operand, kept whole: the plan of an integral does not multiply it out, and its scale joins no other.
template <> struct operation<op::sealed> {
  static constexpr op_facts facts{.name = "sealed", .arity = 1, .kernel = "#a"};
  template <real T> static T value(T a) { return a; }
  template <real T> static T slope(T, T) { return 1.0; }
  static interval bounds(interval a) { return hull({a.lo, a.hi}); }
  static constexpr auto gentle = gentle_if::always;
  static leeway leeway_of(disc a, double) { return a; }
};

// Look-ups.

/// Which interval between the table's edges holds the operand.
template <> struct operation<op::bin> {
  static constexpr op_facts facts{.name = "bin", .kind = op_kind::lookup, .arity = 1, .kernel = "find_bin(#t, #a)", .switches = true, .discrete = true};
  static double value(const lookup_table& edges, double a) { return static_cast<double>(find_bin(edges, a)); }
  static constexpr bool has_no_slope = true;
  static interval bounds(const lookup_table& edges, interval a) { return {value(edges, a.lo), value(edges, a.hi)}; }
  static constexpr auto gentle = gentle_if::never;
  static leeway leeway_of(const lookup_table& edges, disc a, double) {
    return bounds(edges, {a.centre - a.on_interval(), a.centre + a.on_interval()}).width() == 0 && a.is_bounded() ? leeway{} : unbounded;
  }
};

/// The table's value at an index. One outside the table gives its nearer end.
template <> struct operation<op::entry> {
  static constexpr op_facts facts{.name = "entry", .kind = op_kind::lookup, .arity = 1, .kernel = "table_entry(#t, #a)", .discrete = true};
  static const double* at(const lookup_table& values, double a) {
    return &values[static_cast<std::size_t>(min(max(0.0, a), static_cast<double>(values.size() - 1)))];
  }
  static double value(const lookup_table& values, double a) { return *at(values, a); }
  static constexpr bool has_no_slope = true;
  static interval bounds(const lookup_table& values, interval a) {
    const auto [least, most] = std::minmax_element(at(values, a.lo), at(values, a.hi) + 1);
    return {*least, *most};
  }
  static constexpr auto gentle = gentle_if::never;
  static leeway leeway_of(const lookup_table&, disc, double) { return unbounded; }
};

/// A piecewise polynomial, or one of its derivatives. Its pieces join smoothly, and none has a narrow peak.
template <std::size_t Order> struct series_derivative {
  static double value(const lookup_table& table, double a) {
    const piecewise curve{table};
    const std::size_t piece = curve.piece_of(a);
    return horner(curve.derivative<Order>(piece), curve.local(piece, a));
  }
  static interval bounds(const lookup_table& table, interval a) { return piecewise{table}.bounds<Order>(a); }
  static bool gentle(const ranges_at_step& at) { return piecewise{*at.table}.piece_of(at.a.hi) <= piecewise{*at.table}.piece_of(at.a.lo) + 1; }
  static leeway leeway_of(const lookup_table& table, disc a, double) { return piecewise{table}.leeway_of<Order>(a); }
};
template <> struct operation<op::series> : series_derivative<0> {
  static constexpr op_facts facts{.name = "series", .kind = op_kind::lookup, .arity = 1, .kernel = "piecewise(#t, #a, 0)"};
  static constexpr op slope_op = op::series_slope;
};
template <> struct operation<op::series_slope> : series_derivative<1> {
  static constexpr op_facts facts{.name = "series_slope", .kind = op_kind::lookup, .arity = 1, .kernel = "piecewise(#t, #a, 1)"};
  static constexpr op slope_op = op::series_curvature;
};
template <> struct operation<op::series_curvature> : series_derivative<2> {
  static constexpr op_facts facts{.name = "series_curvature", .kind = op_kind::lookup, .arity = 1, .kernel = "piecewise(#t, #a, 2)"};
  static constexpr bool has_no_slope = true;
};

// Quadrature over the dummy variables of an attached region.

/// Chooses the points for ∫ a exp(b), and gives a scale for b; that is not finite if it cannot reach the accuracy.
template <> struct operation<op::survey> {
  static constexpr op_facts facts{.name = "survey", .kind = op_kind::quadrature, .arity = 2};
  static constexpr bool has_no_slope = true;
};

/// ∫ a, on the points of survey b.
template <> struct operation<op::integral> {
  static constexpr op_facts facts{.name = "integral", .kind = op_kind::quadrature, .arity = 2};
};

/// The function of b that an attached recipe tabulates, whose parameters are those of a. It stands in expressions
/// only: see detail/integrate/tabulation.hpp.
template <> struct operation<op::tabulated> {
  static constexpr op_facts facts{.name = "tabulated", .kind = op_kind::quadrature, .arity = 2};
};
/// How far input a is from its value when survey b filled its tables, which is 0; or the c-th derivative of that.
template <> struct operation<op::change> {
  static constexpr op_facts facts{.name = "change", .kind = op_kind::quadrature, .arity = 3};
};

// Leaves. Parameters and observables stand in expressions only. A graph has inputs, which are the same for all
// events, and columns, which have a number for each. A dummy is a variable of integration.

template <> struct operation<op::constant>   { static constexpr op_facts facts{.name = "constant",   .kind = op_kind::leaf}; };
template <> struct operation<op::parameter>  { static constexpr op_facts facts{.name = "parameter",  .kind = op_kind::leaf}; };
template <> struct operation<op::observable> { static constexpr op_facts facts{.name = "observable", .kind = op_kind::leaf}; };
template <> struct operation<op::input>      { static constexpr op_facts facts{.name = "input",      .kind = op_kind::leaf}; };
template <> struct operation<op::column>     { static constexpr op_facts facts{.name = "column",     .kind = op_kind::leaf}; };
template <> struct operation<op::dummy>      { static constexpr op_facts facts{.name = "dummy",      .kind = op_kind::leaf}; };

// clang-format on

} // namespace fusefit::detail
