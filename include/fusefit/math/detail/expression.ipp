#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/math/detail/log_gamma.hpp>
#include <fusefit/math/detail/operation_table.hpp>
#include <fusefit/math/detail/plain.hpp>
#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/math/functions.hpp>

#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

[[gnu::noinline]] FUSEFIT_INLINE expression as_expression(term root) {
  root.has_observable = root.code == op::observable;
  root.has_survey = root.code == op::survey || root.code == op::tabulated;
  for (const expression& operand : root.operands) {
    root.has_observable |= operand.root().has_observable;
    root.has_survey |= operand.root().has_survey;
  }
  return expression{std::make_shared<const term>(std::move(root))};
}

[[gnu::noinline]] FUSEFIT_INLINE expression record(op code, std::vector<expression> operands, attachment attached) {
  const auto number = [&](std::size_t i) { return i < operands.size() ? constant_value(operands[i]) : 0.0; };
  if (is_arithmetic(code)) {
    const auto a = number(0);
    const auto b = number(1);
    if (code == op::select && a) return operands[*a != 0 ? 1 : 2];
    if (a && b) return apply(code, *a, *b);
  }
  return as_expression({.code = code, .operands = std::move(operands), .attached = std::move(attached)});
}

[[gnu::noinline]] FUSEFIT_INLINE expression record(op code, const expression& a) {
  return record(code, std::vector{a});
}

[[gnu::noinline]] FUSEFIT_INLINE expression record(op code, const expression& a, const expression& b) {
  return record(code, std::vector{a, b});
}

FUSEFIT_INLINE expression placeholder(op code, std::size_t n) {
  return as_expression({.code = code, .number = static_cast<double>(n)});
}

[[gnu::noinline]] FUSEFIT_INLINE std::vector<expression> nodes_of(const std::vector<expression>& roots, op code) {
  term_list all{code == op::observable ? &term::has_observable
                                       : (is_quadrature(code) ? &term::has_survey : nullptr)};
  for (const expression& root : roots) all.add(root);
  std::vector<expression> found;
  for (const term_list::entry& listed : all)
    if (listed.node.root().code == code) found.push_back(listed.node);
  return found;
}

FUSEFIT_INLINE plain erfcx(plain x) { return erfcx_formula(x.value); }
FUSEFIT_INLINE plain dawson(plain x) { return dawson_formula(x.value); }
FUSEFIT_INLINE plain voigt(plain x, plain y) { return voigt_formula(x.value, y.value); }
FUSEFIT_INLINE plain log_bessel(plain order, plain z) { return log_bessel_k_formula<0>(order.value, z.value); }
FUSEFIT_INLINE plain lgamma(plain x) { return log_gamma_formula(x); }

} // namespace detail

[[gnu::noinline]] FUSEFIT_INLINE expression::expression(double number)
    : expression(detail::as_expression({.number = number})) {}

FUSEFIT_INLINE expression select(const condition& test, const expression& yes, const expression& no) {
  return detail::record(detail::op::select, {test.indicator(), yes, no});
}

FUSEFIT_INLINE expression pow(const expression& base, const expression& power) {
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

FUSEFIT_INLINE expression lgamma(const expression& x) { return detail::log_gamma_formula(x); }

FUSEFIT_INLINE expression atan2(const expression& y, const expression& x) {
  // The quotient that is at most 1 keeps the derivatives exact along both axes.
  const expression quarter_turn = select(y < 0, -detail::pi / 2, detail::pi / 2);
  const expression near_x_axis = select(equal(x, 0.0), 0.0, atan(y / x)) + select(x < 0, 2 * quarter_turn, 0.0);
  return select(abs(y) <= abs(x), near_x_axis, quarter_turn - atan(x / y));
}

} // namespace fusefit
