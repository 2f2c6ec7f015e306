// Some structs have gained members since they were released. A structured binding of one still gets just the
// released members, so that a program which unpacks it keeps compiling.
#pragma once

#include <fusefit/sky/component.hpp>
#include <fusefit/sky/source.hpp>
#include <fusefit/sky/spectrum_plot.hpp>

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fusefit::detail {

constexpr auto released_members(const sky::source*) {
  return std::tuple{&sky::source::name, &sky::source::spectrum, &sky::source::position, &sky::source::inside_only};
}

constexpr auto released_members(const sky::component*) {
  using sky::component;
  return std::tuple{&component::name, &component::spectrum, &component::responses, &component::predicted,
                    &component::band};
}

constexpr auto released_members(const sky::spectrum_plot_options*) {
  using options = sky::spectrum_plot_options;
  return std::tuple{&options::energy_unit, &options::flux_unit, &options::title};
}

template <class T>
concept grown_struct =
    std::same_as<T, sky::source> || std::same_as<T, sky::component> || std::same_as<T, sky::spectrum_plot_options>;

} // namespace fusefit::detail

namespace fusefit::sky {

/// @private
template <std::size_t Index, class T>
  requires detail::grown_struct<std::remove_cvref_t<T>>
auto&& get(T&& whole) {
  const auto member = std::get<Index>(detail::released_members(&whole));
  return std::forward<T>(whole).*member;
}

} // namespace fusefit::sky

template <fusefit::detail::grown_struct T>
struct std::tuple_size<T> : std::tuple_size<decltype(fusefit::detail::released_members(std::declval<T*>()))> {};

template <std::size_t Index, fusefit::detail::grown_struct T>
struct std::tuple_element<Index, T>
    : std::remove_reference<decltype(fusefit::sky::get<Index>(std::declval<T&>()))> {};
