// How a group of a sweep lays out its derivatives: the host's side of kernels/tile.cl.
#pragma once

#include <fusefit/backend/detail/event_loop.hpp>
#include <fusefit/backend/device/runtime.hpp>

#include <algorithm>
#include <cstddef>

namespace fusefit::detail::device {

/// A device keeps a sum as two doubles, like `compensated`: the rounded sum, and its rounding error.
inline constexpr std::size_t sum_bytes = 2 * sizeof(double);

/// How many parts of this size cover the whole.
inline std::size_t parts_of(std::size_t whole, std::size_t part) { return (whole + part - 1) / part; }

class tile_layout {
public:
  /// Takes the largest group, up to `most_items`, whose tile holds all rows. Rather than leave part of a warp idle,
  /// it goes over the events again for the rows that are left over.
  tile_layout(const event_loop& loop, const work_limits& limits, std::size_t most_items)
      : moments_(loop.moments.moments.size()),
        scores_(has_outer_product(loop.kind) ? loop.moments.scores.size() : 0),
        weight_rows_(loop.kind != pass_kind::value && loop.formula->weighs_moments() ? 2 : 0), width_(limits.width),
        items_(most_items) {
    const std::size_t least_rows = std::max(block() * side(), std::min<std::size_t>(moments_, 1));
    const std::size_t all_rows = std::max(least_rows, moments_);
    const auto fit = [&](std::size_t rows) { return local_bytes_for(rows) <= limits.local_bytes; };
    while (items_ > 1 && !fit(items_ > limits.warp ? all_rows : least_rows)) items_ /= 2;
    rows_ = all_rows;
    while (rows_ > least_rows && !fit(rows_)) --rows_;
  }

  [[nodiscard]] std::size_t moments() const { return moments_; }
  [[nodiscard]] std::size_t scores() const { return scores_; }
  [[nodiscard]] std::size_t items() const { return items_; }
  [[nodiscard]] std::size_t events() const { return items_ * width_; }
  /// Those in the tile at once.
  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// How often a group goes over its events.
  [[nodiscard]] std::size_t rounds() const { return moments_ == 0 ? 1 : parts_of(moments_, rows_); }

  /// As many as keep the items busy, while each is long enough to repay adding it to the sums.
  [[nodiscard]] std::size_t strips() const {
    constexpr std::size_t shortest = 32;
    return std::max<std::size_t>(1, items_ / std::max(shortest, triangle_size(side())));
  }

  [[nodiscard]] std::size_t local_bytes() const { return local_bytes_for(rows_); }

  /// What one group keeps in the device's main memory: its sums so far, and the totals that it publishes.
  [[nodiscard]] std::size_t partial_bytes() const {
    return strips() * (moments_ + block() * block() * triangle_size(side())) * sizeof(double) +
           (1 + moments_ + triangle_size(scores_)) * sum_bytes;
  }

private:
  [[nodiscard]] std::size_t block() const { return width_ == 1 ? 4 : 2; }
  [[nodiscard]] std::size_t side() const { return parts_of(scores_, block()); }

  /// The items add up their values in the same memory, afterwards.
  [[nodiscard]] std::size_t local_bytes_for(std::size_t rows) const {
    return std::max((weight_rows_ + rows) * (items_ + 1) * width_ * sizeof(double), items_ * sum_bytes);
  }

  std::size_t moments_;
  std::size_t scores_;
  std::size_t weight_rows_;
  std::size_t width_;
  std::size_t items_;
  std::size_t rows_ = 0;
};

} // namespace fusefit::detail::device
