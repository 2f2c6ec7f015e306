#pragma once

#include <fusefit/model/observable.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>

namespace fusefit {

class dataset;

namespace detail {

/// A contiguous range of doubles or floats.
template <class R>
concept number_range =
    std::ranges::contiguous_range<const R> && std::ranges::sized_range<const R> &&
    (std::same_as<std::ranges::range_value_t<R>, double> || std::same_as<std::ranges::range_value_t<R>, float>);

} // namespace detail

/// An observable's values on their way into a dataset. It points at them, so they must last until that is made.
class column {
public:
  template <detail::number_range R>
  column(const observable& of, const R& values) : column(values, of) {}

  template <detail::number_range R>
  friend column weights(const R& values);

private:
  friend dataset;

  template <detail::number_range R>
  column(const R& values, std::optional<observable> of) : of_(std::move(of)) {
    if constexpr (std::same_as<std::ranges::range_value_t<R>, double>)
      doubles_ = {std::ranges::data(values), std::ranges::size(values)};
    else
      floats_ = {std::ranges::data(values), std::ranges::size(values)};
  }

  [[nodiscard]] std::size_t size() const { return doubles_.size() + floats_.size(); }
  [[nodiscard]] double operator[](std::size_t row) const { return floats_.empty() ? doubles_[row] : floats_[row]; }
  [[nodiscard]] std::string name() const { return of_ ? of_->name() : "weights"; }

  std::optional<observable> of_; ///< empty for weights
  std::span<const double> doubles_;
  std::span<const float> floats_;
};

/// A weight for each event. Negative and zero weights are fine.
template <detail::number_range R>
column weights(const R& values) {
  return column{values, std::nullopt};
}

} // namespace fusefit
