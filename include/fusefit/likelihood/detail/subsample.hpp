// One row in 16 of a large table, on which a fit can find its way.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/likelihood/detail/kept_columns.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusefit::detail {

/// The rows that a call sums. Totals over a subsample are scaled up to the whole.
enum class coverage : std::uint8_t { all, subsample };

/// It takes a short run of rows from each stretch, so that a table which is sorted, or has a period, is fairly
/// sampled. The rows are copied when they are first needed.
class subsample {
public:
  static constexpr std::size_t share = 16;

  /// All the rows of a table that is too small.
  static std::size_t rows_of(std::size_t all) { return all < least_rows ? all : all / stretch * run; }

  /// Changes the rows of a table to its subsample's.
  void thin_out(sample& table) {
    const std::size_t rows = rows_of(table.size);
    if (!is_filled_) store_.resize(table.columns.size(), rows);
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
      for (std::size_t i = 0; i < rows / run && !is_filled_; ++i)
        std::copy_n(table.columns[c] + i * stretch + scattered(i) * run, run, store_[c] + i * run);
      table.columns[c] = store_[c];
    }
    table.size = rows;
    is_filled_ = true;
  }

private:
  static constexpr std::size_t least_rows = 200'000;
  static constexpr std::size_t run = 8; ///< a cache line
  static constexpr std::size_t stretch = share * run;

  /// Below `share`.
  static std::size_t scattered(std::uint64_t i) { return (i * 0x9E3779B97F4A7C15U >> 32U) * share >> 32U; }

  column_store store_;
  bool is_filled_ = false;
};

} // namespace fusefit::detail
