#pragma once

#include <fusefit/model/observable.hpp>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit {

class dataset;

namespace detail {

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

} // namespace detail

/// An observable's values on their way into a dataset. It owns a temporary. It points at any other values, and at
/// those of a span, so they must last until the dataset is made.
class column {
public:
  template <detail::number_range R>
  column(const observable& of, const R& values) : column(values, of) {}

  template <detail::expiring_numbers R>
  column(const observable& of, R&& values) : column(detail::kept_alive(std::forward<R>(values)), of) {}

  template <detail::number_range R>
  friend column weights(const R& values);

  template <detail::expiring_numbers R>
  friend column weights(R&& values);

private:
  friend dataset;

  template <detail::number_range R>
  column(const R& values, std::optional<observable> of) : of_(std::move(of)) {
    if constexpr (std::same_as<std::ranges::range_value_t<R>, double>)
      doubles_ = {std::ranges::data(values), std::ranges::size(values)};
    else
      floats_ = {std::ranges::data(values), std::ranges::size(values)};
  }

  template <detail::number_range R>
  column(std::shared_ptr<R> values, std::optional<observable> of) : column(*values, std::move(of)) {
    owner_ = std::move(values);
  }

  [[nodiscard]] std::size_t size() const { return doubles_.size() + floats_.size(); }
  [[nodiscard]] double operator[](std::size_t row) const { return floats_.empty() ? doubles_[row] : floats_[row]; }
  [[nodiscard]] std::string name() const { return of_ ? of_->name() : "weights"; }

  std::optional<observable> of_; ///< empty for weights
  std::span<const double> doubles_;
  std::span<const float> floats_;
  std::shared_ptr<const void> owner_; ///< of the values, if they were a temporary
};

/// A weight for each event. Negative and zero weights are fine.
template <detail::number_range R>
column weights(const R& values) {
  return column{values, std::nullopt};
}

template <detail::expiring_numbers R>
column weights(R&& values) {
  return column{detail::kept_alive(std::forward<R>(values)), std::nullopt};
}

} // namespace fusefit
