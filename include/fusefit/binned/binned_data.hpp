#pragma once

#include <fusefit/binned/detail/bin_table.hpp>
#include <fusefit/data/dataset.hpp>
#include <fusefit/templates/interpolated_histogram.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit {

/// A histogram in one to three observables. It is immutable, and copies share the bins. In any list of bins, the
/// last observable's bin changes fastest.
///
/// The edges must cover each observable's range. Bins outside that range, or between its windows, are emptied and
/// counted as dropped(). Any fault of the edges or the contents is a data_error.
class binned_data {
public:
  /// From a count for each bin, as in `binned_data{{{m, 3}}, {12, 40, 9}}`. No count may be negative, and no bin
  /// may lie partly in the range.
  binned_data(const std::vector<binning>& axes, const std::vector<double>& counts);

  /// From the sum of the weights in each bin, and the sum of their squares.
  binned_data(const std::vector<binning>& axes, const std::vector<double>& contents,
              const std::vector<double>& variances);

  /// From events and their weights, which must have been kept in all of the observables' ranges.
  binned_data(const std::vector<binning>& axes, const dataset& events);

  /// @private
  explicit binned_data(detail::bin_table table)
      : table_(std::make_shared<const detail::bin_table>(std::move(table))) {}

  /// The observables and their edges.
  [[nodiscard]] const std::vector<binning>& axes() const { return table_->axes; }
  /// The count, or the sum of the weights, in each bin.
  [[nodiscard]] const std::vector<double>& contents() const { return table_->contents; }
  /// The sum of the squared weights in each bin. Without weights, that is the count.
  [[nodiscard]] const std::vector<double>& variances() const { return table_->variances; }
  /// Whether it was given variances, or events with weights.
  [[nodiscard]] bool weighted() const { return table_->weighted; }
  /// The number of events in the bins. Where only sums of weights are known, the number that they are worth.
  [[nodiscard]] std::size_t events() const { return table_->events; }
  /// The same for those outside the range.
  [[nodiscard]] std::size_t dropped() const { return table_->dropped; }

  /// @private
  [[nodiscard]] const std::shared_ptr<const detail::bin_table>& table() const { return table_; }

private:
  std::shared_ptr<const detail::bin_table> table_;
};

/// A template in steps, which keeps its bins' statistical errors for `bin_method::barlow_beeston`.
pdf histogram(const binned_data& simulated);

} // namespace fusefit
