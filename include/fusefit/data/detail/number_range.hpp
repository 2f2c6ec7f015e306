// The arrays that a column can be made from.
#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A contiguous range of doubles or floats.
template <class R>
concept number_range =
    std::ranges::contiguous_range<const R> && std::ranges::sized_range<const R> &&
    (std::same_as<std::ranges::range_value_t<R>, double> || std::same_as<std::ranges::range_value_t<R>, float>);

/// A range, passed as `R&&`, whose numbers may go when the statement ends: a temporary vector, but not a span.
template <class R>
concept expiring_numbers = number_range<std::remove_cvref_t<R>> && !std::ranges::borrowed_range<R>;

/// Takes over a temporary, or else copies its numbers. A copy of an initializer list would only point at them.
template <expiring_numbers R>
auto kept_alive(R&& values) {
  using range = std::remove_cvref_t<R>;
  using value = std::ranges::range_value_t<R>;
  if constexpr (std::constructible_from<range, R> && !std::same_as<range, std::initializer_list<value>>)
    return std::make_shared<range>(std::forward<R>(values));
  else
    return std::make_shared<std::vector<value>>(std::ranges::begin(values), std::ranges::end(values));
}

} // namespace fusefit::detail
