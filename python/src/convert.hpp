// Turns Python's objects into the library's values, and back.
#pragma once

#include "types.hpp"

#include <fusefit/model/detail/as_model.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit::python {

namespace nb = nanobind;

/// A value of the wrong kind. Whoever knows which argument it was makes a TypeError of it.
struct mismatch {
  std::string expected;
  nb::object found;
};

[[noreturn]] void expected(std::string what, nb::handle found);

/// A NumPy array of doubles. It keeps the array alive, and may go without the GIL.
struct doubles {
  nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu> array;

  [[nodiscard]] const double* begin() const { return array.data(); }
  [[nodiscard]] const double* end() const { return array.data() + array.size(); }
};

/// Runs Python code. An interpreter that is closing ends its daemon threads by an unwinding that would abort the
/// process, so such a thread waits here for the end instead.
template <std::invocable Work>
auto unless_closing(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    for (;;) pause();
  }
}

/// A function of one of the package's own modules, such as `in_package("fusefit._arrays", "doubles")`.
nb::object in_package(const char* module, const char* name);

/// What the box of this name in a Python object holds; null if it has none.
void* contents(nb::handle object, const char* name);
/// The Python object of this class around a box, or with these fields.
nb::object make(std::string_view class_name, nb::handle box_or_fields);

doubles doubles_from(nb::handle values);
nb::object array_of(std::vector<double> values, std::initializer_list<std::size_t> shape);
nb::object text_of(std::string_view bytes);
/// The items of a list, or the pairs of a dict.
nb::tuple items_of(nb::handle values, std::optional<std::size_t> count = {});
/// From a tuple by their order, and else by their names.
nb::tuple fields_from(nb::handle value, std::string_view names, std::string_view class_name);
std::size_t place_of_word(nb::handle word, std::string_view words);

// Types that more than one kind of object converts to.
expression convert(nb::handle value, std::type_identity<expression>);
complex_expression convert(nb::handle value, std::type_identity<complex_expression>);
parameter convert(nb::handle value, std::type_identity<parameter>);
observable convert(nb::handle value, std::type_identity<observable>);
shapes::axis convert(nb::handle value, std::type_identity<shapes::axis>);
category convert(nb::handle value, std::type_identity<category>);
any_model convert(nb::handle value, std::type_identity<any_model>);
pdf convert(nb::handle value, std::type_identity<pdf>);
binning convert(nb::handle value, std::type_identity<binning>);
backend convert(nb::handle value, std::type_identity<backend>);
likelihood convert(nb::handle value, std::type_identity<likelihood>);
alternatives convert(nb::handle value, std::type_identity<alternatives>);
Eigen::MatrixXd convert(nb::handle value, std::type_identity<Eigen::MatrixXd>);
doubles convert(nb::handle value, std::type_identity<doubles>);
std::vector<double> convert(nb::handle value, std::type_identity<std::vector<double>>);
double convert(nb::handle value, std::type_identity<double>);
bool convert(nb::handle value, std::type_identity<bool>);
char convert(nb::handle value, std::type_identity<char>);

template <class T, template <class...> class Template>
concept instance_of = requires(T& value) { []<class... Any>(Template<Any...>&) {}(value); };
template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

template <boxed T>
const T* unbox(nb::handle object) {
  return static_cast<const T*>(contents(object, box_of<T>::python_name));
}

template <boxed T>
nb::capsule box(T value) {
  return {new T(std::move(value)), box_of<T>::python_name,
          [](void* held) noexcept { delete static_cast<T*>(held); }};
}

/// A boxed value comes by reference, and lives as long as the Python object.
template <std::destructible T>
decltype(auto) from_python(nb::handle value) {
  if constexpr (requires { convert(value, std::type_identity<T>{}); }) {
    return convert(value, std::type_identity<T>{});
  } else if constexpr (boxed<T>) {
    const T* const held = unbox<T>(value);
    if (held == nullptr) expected(box_of<T>::python_name, value);
    return *held;
  } else if constexpr (choice<T>) {
    return T{words_of<T>::values[place_of_word(value, words_of<T>::words)]};
  } else if constexpr (record<T>) {
    using tied = decltype(std::declval<fields_of<T>>().tied());
    const nb::tuple fields = fields_from(value, fields_of<T>::field_names, fields_of<T>::python_name);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return T{from_python<std::remove_reference_t<std::tuple_element_t<I, tied>>>(fields[I])...};
    }(std::make_index_sequence<std::tuple_size_v<tied>>{});
  } else if constexpr (instance_of<T, std::optional>) {
    return value.is_none() ? T{} : T{from_python<typename T::value_type>(value)};
  } else if constexpr (instance_of<T, std::vector>) {
    T all;
    for (const nb::handle item : items_of(value)) all.push_back(from_python<typename T::value_type>(item));
    return all;
  } else if constexpr (tuple_like<T>) {
    const nb::tuple items = items_of(value, std::tuple_size_v<T>);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return T{from_python<std::tuple_element_t<I, T>>(items[I])...};
    }(std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (std::same_as<T, nb::handle>) {
    return T{value};
  } else if constexpr (std::same_as<T, nb::bytes>) {
    if (!nb::isinstance<T>(value)) expected("text or bytes", value);
    return nb::borrow<T>(value);
  } else {
    T plain{};
    if (!nb::try_cast(value, plain))
      expected(std::unsigned_integral<T>      ? "a whole number that is 0 or more"
               : std::integral<T>             ? "a whole number"
               : std::same_as<T, std::string> ? "text"
                                              : "a file name",
               value);
    return plain;
  }
}

/// What tells a parameter from all others.
inline std::uintptr_t address_of(const expression& leaf) { return reinterpret_cast<std::uintptr_t>(&leaf.root()); }

/// As a Parameter, an Observable or a Category, if it is one.
nb::object expression_to_python(const expression& value);

template <std::destructible T>
nb::object to_python(T value) { // NOLINT(performance-unnecessary-value-param): most branches move from it
  if constexpr (std::derived_from<T, expression>) {
    return expression_to_python(value);
  } else if constexpr (std::derived_from<T, nb::object>) {
    return value;
  } else if constexpr (boxed<T>) {
    return make(box_of<T>::python_name, box(std::move(value)));
  } else if constexpr (std::same_as<T, any_model>) {
    return to_python(detail::built_model{value.declared(), value.tree()});
  } else if constexpr (detail::composable<T>) {
    return to_python<detail::built_model>(detail::built_from(value));
  } else if constexpr (choice<T>) {
    const auto& values = words_of<T>::values;
    return text_of(listed(words_of<T>::words)[std::ranges::find(values, value) - values.begin()]);
  } else if constexpr (record<T>) {
    fields_of<T> open{std::move(value)};
    const std::vector<std::string> names = listed(open.field_names);
    const nb::dict fields;
    auto name = names.begin();
    std::apply([&](auto&... field) { ((fields[(name++)->c_str()] = to_python(std::move(field))), ...); },
               open.tied());
    return make(open.python_name, fields);
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return text_of(value);
  } else if constexpr (std::same_as<T, Eigen::MatrixXd>) {
    const auto by_rows = value.template reshaped<Eigen::RowMajor>();
    return array_of({by_rows.begin(), by_rows.end()},
                    {static_cast<std::size_t>(value.rows()), static_cast<std::size_t>(value.cols())});
  } else if constexpr (std::convertible_to<T, std::span<const double>>) {
    return array_of({value.begin(), value.end()}, {value.size()});
  } else if constexpr (instance_of<T, std::optional>) {
    return value ? to_python(*std::move(value)) : nb::none();
  } else if constexpr (std::ranges::range<T>) {
    nb::list items;
    for (auto& item : value) items.append(to_python(std::move(item)));
    return nb::tuple{items};
  } else if constexpr (tuple_like<T>) {
    return std::apply([](auto&... item) { return nb::make_tuple(to_python(std::move(item))...); }, value);
  } else {
    return nb::cast(std::move(value));
  }
}

/// A read-only array over numbers that `owner` holds.
template <std::floating_point Number, boxed Owner>
nb::object view_of(std::span<const Number> values, const Owner& owner) {
  return nb::ndarray<nb::numpy, const Number>(values.data(), {values.size()}, box(owner)).cast();
}

} // namespace fusefit::python
