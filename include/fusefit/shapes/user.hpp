// A user's own formula as a shape.
#pragma once

#include <fusefit/shapes/axis.hpp>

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
  double relative = detail::default_tolerance; ///< between 0 and 1
};

/// A shape's formula together with its antiderivative in the observable, which takes the same arguments.
template <std::copy_constructible Formula, std::copy_constructible Antiderivative>
struct with_antiderivative {
  Formula formula;               ///< the density before normalisation
  Antiderivative antiderivative; ///< any function whose slope in the observable is the formula

  /// Keeps both.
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

} // namespace detail

/// A shape in several observables: `shape({x, y}, [](auto x, auto y, auto a) { return 1 + a * x * y; }, a)`.
///
/// The formula is called once, with expressions, so it branches through `select`. It is normalised numerically.
template <std::size_t N, std::copy_constructible Formula, detail::shape_argument... Arguments>
pdf shape(const observable (&over)[N], const Formula& formula,
          const Arguments&... arguments) { // NOLINT(*-c-arrays)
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
  const expression density = detail::call_formula(formula, std::tuple_cat(axes, operands));
  return pdf{detail::build_own_shape({.name = "shape",
                                      .over = {over, over + N},
                                      .arguments = list,
                                      .formula = {{.density = density, .accuracy = wanted.relative}}})};
}

/// A shape in one observable: `shape(t, [](auto t, auto tau) { return exp(-t / tau); }, tau)`.
template <std::copy_constructible Formula, detail::shape_argument... Arguments>
pdf shape(const shapes::axis& x, const Formula& formula, const Arguments&... arguments) {
  return shape<1>({x}, formula, arguments...);
}

/// A shape that is normalised by the antiderivative that comes with it, with no quadrature. One that is not
/// the formula's is refused.
template <std::copy_constructible Formula, std::copy_constructible Antiderivative,
          std::convertible_to<expression>... Arguments>
pdf shape(const shapes::axis& x, const with_antiderivative<Formula, Antiderivative>& formulas,
          const Arguments&... arguments) {
  const std::tuple operands{expression(x), expression(arguments)...};
  const expression density = detail::call_formula(formulas.formula, operands);
  return pdf{detail::build_own_shape(
      {.name = "shape", .over = {x}, .arguments = {expression(arguments)...}, .formula = {{density}}},
      detail::call_formula(formulas.antiderivative, operands))};
}

} // namespace fusefit
