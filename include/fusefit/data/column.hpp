#pragma once

#include <fusefit/data/detail/number_range.hpp>
#include <fusefit/model/category.hpp>
#include <fusefit/model/observable.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit {

class dataset;

/// An observable's values on their way into a dataset. It owns a temporary. It points at any other values, and at
/// those of a span, so they must last until the dataset is made.
class column {
public:
  /// Points at contiguous doubles or floats, such as a named vector or a span.
  template <detail::number_range R>
  column(const observable& of, const R& values) : column(values, of) {}

  /// Takes over a temporary array, or one that is moved in.
  template <detail::expiring_numbers R>
  column(const observable& of, R&& values) : column(detail::kept_alive(std::forward<R>(values)), of) {}

  /// The states of a category, as whole numbers or booleans. It copies them.
  template <std::ranges::input_range R>
    requires std::integral<std::ranges::range_value_t<R>>
  column(const category& of, const R& states)
      : column(of, std::vector<double>(std::ranges::begin(states), std::ranges::end(states))) {}

  /// The same as labels. Throws a data_error, which names the row, for an unknown one.
  template <std::ranges::input_range R>
    requires std::convertible_to<std::ranges::range_reference_t<const R>, std::string_view>
  column(const category& of, const R& labels)
      : column(of, numbers_of(of, {std::ranges::begin(labels), std::ranges::end(labels)})) {}

private:
  static std::vector<double> numbers_of(const category& of, const std::vector<std::string>& labels);

  friend dataset;

  template <detail::number_range R>
  friend column weights(const R& values);

  template <detail::expiring_numbers R>
  friend column weights(R&& values);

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

/// The same from a temporary array, which the column takes over.
template <detail::expiring_numbers R>
column weights(R&& values) {
  return column{detail::kept_alive(std::forward<R>(values)), std::nullopt};
}

} // namespace fusefit
