// The elementary functions of doubles, spelt as those of SIMD packs and of expressions are.
#pragma once

#include <fusefit/detail/math/constants.hpp>

#include <cmath>
#include <concepts>

namespace fusefit::detail {

/// A type that a formula can be written in.
template <class T>
concept real = std::constructible_from<T, double> && requires(T x) {
  { x* x + x / x - x } -> std::convertible_to<T>;
};

inline double select(bool condition, double yes, double no) { return condition ? yes : no; }

/// A NaN in `a` comes through.
inline double min(double a, double b) { return b < a ? b : a; }
inline double max(double a, double b) { return b > a ? b : a; }

inline double exp(double x) { return std::exp(x); }

using std::abs;
using std::asinh;
using std::atan;
using std::cos;
using std::erf;
using std::erfc;
using std::expm1;
using std::log;
using std::log1p;
using std::sin;
using std::sqrt;
using std::tanh;

} // namespace fusefit::detail
