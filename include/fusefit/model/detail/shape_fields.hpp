// What the library asks of a shape's struct, and the sentence for each way in which one can fall short.
#pragma once

#include <fusefit/model/detail/exp_form.hpp>
#include <fusefit/model/observable.hpp>
#include <fusefit/model/parameter.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit::detail {

template <class F>
concept number_field = std::convertible_to<const F&, expression>;

template <class F>
concept list_field = std::same_as<F, std::vector<expression>> || std::same_as<F, std::vector<parameter>>;

template <class F>
concept table_field = std::same_as<F, lookup_table>;

template <class F>
concept shape_field = number_field<F> || list_field<F> || table_field<F>;

/// A field as a formula in numbers of type T takes it.
template <real T, shape_field F>
using operand_type = std::conditional_t<list_field<F>, std::vector<T>, std::conditional_t<table_field<F>, F, T>>;

template <std::destructible... Fields>
struct field_list {
  static constexpr bool are_known = (shape_field<Fields> && ...);
  static constexpr bool has_expression = (std::derived_from<Fields, expression> || ...);

  /// The observables at its start are those that the shape is a density in.
  static constexpr std::size_t axes = [] {
    std::size_t count = 0;
    (void)((std::derived_from<Fields, observable> && ++count != 0) && ...);
    return count;
  }();
};

template <std::destructible... Fields>
field_list<std::remove_cvref_t<Fields>...> list_of(const std::tuple<Fields...>&);

template <class S>
concept has_fields = requires(const S& s) { detail::list_of(s.fields()); };

template <has_fields S>
using fields_of = decltype(detail::list_of(std::declval<const S&>().fields()));

template <real T, has_fields S, shape_field... Fields>
auto density_type(const S& s, field_list<Fields...>)
    -> decltype(s.density(std::declval<const operand_type<T, Fields>&>()...));

template <real T, has_fields S, shape_field... Fields>
auto antiderivative_type(const S& s, field_list<Fields...>)
    -> decltype(s.antiderivative(std::declval<const operand_type<T, Fields>&>()...));

template <real T, has_fields S, shape_field Axis, shape_field... Fields>
auto log_integral_type(const S& s, field_list<Axis, Fields...>)
    -> decltype(s.log_integral(0.0, 1.0, std::declval<const operand_type<T, Fields>&>()...));

/// A built-in shape gives its density as an exp_form. It may also have `requirements()`, `may_be_negative`, and a
/// `log_integral(lo, hi, arguments...)` that is taken on trust.
template <class S>
concept built_in_shape = requires(const S& s) {
  { detail::density_type<expression>(s, fields_of<S>{}) } -> std::same_as<exp_form<expression>>;
};

template <class S>
concept has_log_integral =
    built_in_shape<S> && requires(const S& s) { detail::log_integral_type<expression>(s, fields_of<S>{}); };

template <class S, class T>
concept has_density = built_in_shape<S> || requires(const S& s) {
  { detail::density_type<T>(s, fields_of<S>{}) } -> std::convertible_to<T>;
};

template <class S, class T>
concept has_antiderivative = requires(const S& s) {
  { detail::antiderivative_type<T>(s, fields_of<S>{}) } -> std::convertible_to<T>;
};

// A member that cannot be called as it should still shows by its name, which becomes ambiguous beside these.
struct member_names {
  int density, antiderivative;
};

template <class S>
concept can_be_base = std::is_class_v<S> && !std::is_final_v<S>;

template <can_be_base S>
struct beside_names : S, member_names {};

template <class S>
concept names_density = can_be_base<S> && !requires { &beside_names<S>::density; };

template <class S>
concept names_antiderivative = can_be_base<S> && !requires { &beside_names<S>::antiderivative; };

/// No other type in a program has such fields by chance.
template <class S>
concept has_shape_fields = has_fields<S> && fields_of<S>::has_expression;

template <class S>
concept complete_aggregate = std::is_class_v<S> && requires { sizeof(S); } && std::is_aggregate_v<S>;

/// A `density` that is a value, as a material's is, and no formula.
template <class S>
concept states_density = requires(S& s) { s.density(); } || requires(S& s) { s.density * 1.0; } ||
                         requires { requires std::is_member_object_pointer_v<decltype(&S::density)>; };

/// A struct that is meant to be a shape, though it may have a mistake.
template <class S>
concept meant_as_shape = has_shape_fields<S> || (complete_aggregate<S> && names_density<S> && !states_density<S>);

enum class shape_mistake : std::uint8_t { none, fields, first_field, other_field, density, antiderivative };

template <std::destructible S>
constexpr shape_mistake first_mistake() {
  using enum shape_mistake;
  // clang-format off
  if constexpr (!has_fields<S>) return fields;
  else if constexpr (fields_of<S>::axes == 0) return first_field;
  else if constexpr (!fields_of<S>::are_known) return other_field;
  else if constexpr (!has_density<S, expression>) return density;
  else if constexpr (!names_antiderivative<S>) return none;
  else return fields_of<S>::axes == 1 && has_antiderivative<S, expression> ? none : antiderivative;
  // clang-format on
}

/// Fails to compile, with one sentence that says why a struct is no shape.
template <meant_as_shape S>
void explain_mistake() {
  constexpr shape_mistake found = first_mistake<S>();
  static_assert(
      found != shape_mistake::fields,
      "fusefit: a shape's struct lists its fields in a const fields(), which returns std::tie(x, mean, ...)");
  static_assert(found != shape_mistake::first_field,
                "fusefit: the first of a shape's fields must be an ff::observable");
  static_assert(
      found != shape_mistake::other_field,
      "fusefit: a shape's fields are observables, parameters, expressions, numbers or vectors of the last three");
  static_assert(
      found != shape_mistake::density,
      "fusefit: a shape's struct needs a static or const density() with one auto argument for each field");
  static_assert(
      found != shape_mistake::antiderivative,
      "fusefit: a shape's antiderivative() takes what its density() does, and is for one observable only");
}

} // namespace fusefit::detail
