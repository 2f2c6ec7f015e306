#pragma once

#include <fusefit/data/column.hpp>
#include <fusefit/data/detail/event_table.hpp>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

namespace fusefit {

/// Events, as one array for each observable. It is immutable, and copies share the arrays.
///
/// It keeps the events that lie inside all its observables' closed ranges, in their order, and counts the rest.
class dataset {
public:
  /// `dataset{{m, masses}, {t, times}, weights(w)}` copies the values. Throws a data_error for a value that is not
  /// finite, an unknown state, columns of unequal length, or two columns of one name.
  dataset(std::initializer_list<column> columns);
  /// The same from a list that is made at run time.
  explicit dataset(const std::vector<column>& columns);
  /// @private
  explicit dataset(detail::event_table table);

  /// Reads the caller's arrays where they are; they must outlive it and its likelihoods, unchanged. It holds on
  /// to temporaries. Floats, or an event to drop, force a copy all the same: see is_view().
  static dataset view(const std::vector<column>& columns);

  /// The number of events that were kept, whatever their weights.
  [[nodiscard]] std::size_t size() const { return table_->size; }
  /// The number of events that lay outside the range of some observable.
  [[nodiscard]] std::size_t dropped() const { return table_->dropped; }
  /// Whether it reads the caller's arrays, and holds no copy of them.
  [[nodiscard]] bool is_view() const { return table_->owned.empty(); }
  /// Whether it was given weights, even if all are 1.
  [[nodiscard]] bool weighted() const { return table_->weighted; }
  /// Those of its columns, in the order given, with the ranges in which the events were kept.
  [[nodiscard]] const std::vector<observable>& observables() const { return table_->observables; }

  /// The values of the observable that has this name; a data_error if none has. The span is valid while this
  /// dataset or a copy of it lives.
  [[nodiscard]] std::span<const double> operator[](const observable& x) const {
    return {table_->columns[table_->place(x)], size()};
  }

  /// A weight for each event. Empty unless weighted().
  [[nodiscard]] std::span<const double> weights() const {
    return weighted() ? std::span{table_->columns.back(), size()} : std::span<const double>{};
  }

  /// Without weights, the number of events. Each call adds them up anew.
  [[nodiscard]] double sum_of_weights() const;

  /// A copy of the events inside narrower ranges or windows of some observables. Those cut add to dropped().
  /// Throws a data_error for a window that reaches outside the dataset's own.
  [[nodiscard]] dataset within(const std::vector<observable>& narrower) const;

  /// A copy of the events for which a condition holds, with any parameters in it at their declared values. Those
  /// cut add to dropped().
  template <std::same_as<condition> Condition>
  [[nodiscard]] dataset within(const Condition& region) const {
    return where(region);
  }

  /// A copy of the events with these weights, one for each, in place of any that they had.
  template <detail::number_range R>
  [[nodiscard]] dataset with_weights(const R& values) const {
    return reweighted(fusefit::weights(values));
  }

  /// @private
  [[nodiscard]] const detail::event_table& table() const { return *table_; }

private:
  [[nodiscard]] std::vector<column> unweighted_columns() const;
  [[nodiscard]] dataset where(const condition& region) const;
  [[nodiscard]] dataset reweighted(const column& new_weights) const;
  static bool validate(const column& c, const column& first);
  static dataset gather(const std::vector<column>& columns, bool borrow, std::size_t dropped_before);

  std::shared_ptr<const detail::event_table> table_;
};

} // namespace fusefit
