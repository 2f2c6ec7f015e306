// A user's own formula as a shape.
#pragma once

#include <fusefit/shapes/detail/antiderivative.hpp>
#include <fusefit/shapes/detail/define.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit {

/// The relative accuracy that quadrature must reach for a shape; 1e-11 unless this follows its arguments.
struct accuracy {
  double relative = detail::default_tolerance;
};

/// A shape's formula together with its antiderivative in the observable, which takes the same arguments.
template <std::copy_constructible Formula, std::copy_constructible Antiderivative>
struct with_antiderivative {
  Formula formula;
  Antiderivative antiderivative;

  with_antiderivative(Formula f, Antiderivative integral)
      : formula(std::move(f)), antiderivative(std::move(integral)) {}
};

namespace detail {

template <class T>
concept shape_argument = std::convertible_to<T, expression> || std::same_as<T, accuracy>;

template <shape_argument T>
auto as_operands(const T& argument) {
  if constexpr (std::same_as<T, accuracy>)
    return std::tuple{};
  else
    return std::tuple{expression(argument)};
}

template <std::copy_constructible Formula, std::convertible_to<expression>... Operands>
expression call_formula(const Formula& formula, const std::tuple<Operands...>& operands) {
  static_assert(
      std::invocable<Formula, Operands...>,
      "fusefit: a shape's formula takes one auto argument for each observable, then one for each parameter");
  if constexpr (std::invocable<Formula, Operands...>)
    return std::apply(formula, operands);
  else
    return {};
}

inline pdf user_shape(std::vector<observable> over, const expression& formula, std::vector<expression> arguments,
                      const std::optional<expression>& primitive, accuracy wanted) {
  // A formula may also have captured parameters and conditions.
  for (const parameter& p : parameters_of({formula})) arguments.push_back(p);
  std::vector<observable> all = over;
  for (const observable& x : observables_of({formula})) {
    if (!has_name(over, x)) arguments.push_back(x);
    enrol_observable(all, x);
  }
  model_node node = shape_node(
      {.name = "shape", .over = std::move(over), .arguments = std::move(arguments), .may_be_negative = true});
  if (!(wanted.relative > 0 && wanted.relative < 1))
    throw model_error(concat(node.name, ": the accuracy must lie between 0 and 1, but is ", wanted.relative));
  node.form = factored_form(formula);
  node.tolerance = wanted.relative;
  if (primitive) {
    node.log_integral = [x = node.over, whole = *primitive](double lo, double hi) {
      return log_of_sum(
          {factored_form(substitute(whole, x, {hi})), -1.0 * factored_form(substitute(whole, x, {lo}))});
    };
    node.claims.push_back(antiderivative_claim(node, *primitive));
  }
  return pdf{normalised(std::move(node))};
}

} // namespace detail

/// A shape in several observables: `shape({x, y}, [](auto x, auto y, auto a) { return 1 + a * x * y; }, a)`.
///
/// The formula is called once, with expressions, so it branches through `select`. It is normalised by quadrature.
template <std::size_t N, std::copy_constructible Formula, detail::shape_argument... Arguments>
pdf shape(const observable (&over)[N], const Formula& formula,
          const Arguments&... arguments) { // NOLINT(*-c-arrays)
  static_assert(N <= detail::most_quadrature_axes,
                "fusefit: a shape has at most three observables, multiply shapes for more");
  accuracy wanted;
  [[maybe_unused]] const auto note = [&]<detail::shape_argument T>(const T& argument) {
    if constexpr (std::same_as<T, accuracy>) wanted = argument;
  };
  (note(arguments), ...);
  const auto axes = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple{expression(over[I])...};
  }(std::make_index_sequence<N>{});
  const auto operands = std::tuple_cat(detail::as_operands(arguments)...);
  const auto list = std::apply([](const auto&... e) { return std::vector<expression>{e...}; }, operands);
  return detail::user_shape({over, over + N}, detail::call_formula(formula, std::tuple_cat(axes, operands)), list,
                            std::nullopt, wanted);
}

/// A shape in one observable: `shape(t, [](auto t, auto tau) { return exp(-t / tau); }, tau)`.
template <std::copy_constructible Formula, detail::shape_argument... Arguments>
pdf shape(const detail::shape_axis& x, const Formula& formula, const Arguments&... arguments) {
  return shape<1>({x}, formula, arguments...);
}

/// A shape that is normalised by the antiderivative that comes with it, and so may be conditional. One that is not
/// the formula's is refused.
template <std::copy_constructible Formula, std::copy_constructible Antiderivative,
          std::convertible_to<expression>... Arguments>
pdf shape(const detail::shape_axis& x, const with_antiderivative<Formula, Antiderivative>& formulas,
          const Arguments&... arguments) {
  const std::tuple operands{expression(x), expression(arguments)...};
  return detail::user_shape({x}, detail::call_formula(formulas.formula, operands), {expression(arguments)...},
                            detail::call_formula(formulas.antiderivative, operands), {});
}

} // namespace fusefit
