// The operations that formulas are made of, and what each computes.
#pragma once

#include <fusefit/detail/math/special.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit::detail {

enum class op : std::uint8_t {
  // Arithmetic: apply() defines these. Comparisons give 1 or 0.
  add,
  subtract,
  multiply,
  divide,
  min,
  max,
  less,
  less_equal,
  equal,
  voigt,
  select,
  abs,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  atan,
  tanh,
  asinh,
  erf,
  erfc,
  erfcx,
  dawson,
  frozen, ///< its operand, with no derivative
  shift,  ///< keeps exponentials in range: like `frozen`, but fast evaluation takes a varying one as 0
  unit,   ///< exp(a - frozen(a)): 1, with the derivatives of the exponential

  // Look-ups in an attached table.
  bin,   ///< which interval between the table's edges holds the operand
  entry, ///< the table's value at an index

  // Quadrature over the dummy variables of an attached region.
  survey,   ///< chooses points for ∫ a exp(b), and gives a scale for b; NaN if it cannot reach the accuracy
  integral, ///< ∫ a, on the points of survey b

  // Leaves.
  constant,
  parameter,  ///< in expressions only
  observable, ///< in expressions only
  input,      ///< a number that is the same for all events
  column,     ///< a number for each event
  dummy,      ///< a variable of integration
};

inline constexpr std::size_t most_quadrature_axes = 3;

constexpr bool is_arithmetic(op code) { return code <= op::unit; }
constexpr bool is_lookup(op code) { return code == op::bin || code == op::entry; }
constexpr bool is_quadrature(op code) { return code == op::survey || code == op::integral; }
constexpr bool is_comparison(op code) { return code >= op::less && code <= op::equal; }

constexpr std::size_t arity(op code) {
  if (code < op::select || is_quadrature(code)) return 2;
  if (code == op::select) return 3;
  return code < op::constant ? 1 : 0;
}

template <op Code, arithmetic T>
[[gnu::always_inline]] inline T apply(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) {
  // clang-format off
  if constexpr (Code == op::add) return a + b;
  else if constexpr (Code == op::subtract) return a - b;
  else if constexpr (Code == op::multiply) return a * b;
  else if constexpr (Code == op::divide) return a / b;
  else if constexpr (Code == op::min) return min(a, b);
  else if constexpr (Code == op::max) return max(a, b);
  else if constexpr (Code == op::less) return select(a < b, T(1.0), T(0.0));
  else if constexpr (Code == op::less_equal) return select(a <= b, T(1.0), T(0.0));
  else if constexpr (Code == op::equal) return select(a == b, T(1.0), T(0.0));
  else if constexpr (Code == op::voigt) return voigt_formula(a, b);
  else if constexpr (Code == op::select) return select(a == T(0.0), c, b);
  else if constexpr (Code == op::abs) return abs(a);
  else if constexpr (Code == op::sqrt) return sqrt(a);
  else if constexpr (Code == op::exp) return exp(a);
  else if constexpr (Code == op::expm1) return expm1(a);
  else if constexpr (Code == op::log) return log(a);
  else if constexpr (Code == op::log1p) return log1p(a);
  else if constexpr (Code == op::sin) return sin(a);
  else if constexpr (Code == op::cos) return cos(a);
  else if constexpr (Code == op::atan) return atan(a);
  else if constexpr (Code == op::tanh) return tanh(a);
  else if constexpr (Code == op::asinh) return asinh(a);
  else if constexpr (Code == op::erf) return erf(a);
  else if constexpr (Code == op::erfc) return erfc(a);
  else if constexpr (Code == op::erfcx) return erfcx_formula(a);
  else if constexpr (Code == op::dawson) return dawson_formula(a);
  else if constexpr (Code == op::unit) return T(1.0);
  else return a;
  // clang-format on
}

template <op Code>
using op_constant = std::integral_constant<op, Code>;

/// Calls `visitor` with an arithmetic operation as a compile-time constant.
template <std::invocable<op_constant<op::add>> Visitor>
[[gnu::always_inline]] inline auto visit_op(op code, Visitor visitor) {
  decltype(visitor(op_constant<op::add>{})) result{};
  [&]<std::size_t... I>(std::index_sequence<I...>) __attribute__((always_inline)) {
    (void)((code == static_cast<op>(I) && (result = visitor(op_constant<static_cast<op>(I)>{}), true)) || ...);
  }(std::make_index_sequence<static_cast<std::size_t>(op::unit) + 1>{});
  return result;
}

inline double apply(op code, double a, double b = 0, double c = 0) {
  return visit_op(code, [=](auto known) { return apply<known()>(a, b, c); });
}

using lookup_table = std::vector<double>;

/// Which interval between the edges holds x; the nearer end for an x outside them.
inline std::size_t find_bin(const lookup_table& edges, double x) {
  return static_cast<std::size_t>(std::upper_bound(edges.begin() + 1, edges.end() - 1, x) - edges.begin() - 1);
}

/// An index outside the table gives its nearer end.
inline double look_up(op code, const lookup_table& values, double x) {
  if (code == op::bin) return static_cast<double>(find_bin(values, x));
  return values[static_cast<std::size_t>(min(max(0.0, x), static_cast<double>(values.size() - 1)))];
}

} // namespace fusefit::detail
