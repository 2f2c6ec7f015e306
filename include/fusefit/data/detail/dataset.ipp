#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/math/constants.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/math/compensated.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/states.hpp>

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

inline double typical_weight(std::span<const double> weights) {
  double sizes = 0;
  double squares = 0;
  for (const double w : weights) {
    sizes += std::abs(w);
    squares += w * w;
  }
  return squares > 0 ? squares / sizes : 1;
}

inline std::string row_text(const std::string& column, std::size_t row) {
  return concat("column '", column, "', row ", row, " (counting from 0): ");
}

} // namespace detail

FUSEFIT_INLINE std::vector<double> column::numbers_of(const category& of, const std::vector<std::string>& labels) {
  std::vector<double> numbers;
  for (const std::string& label : labels) {
    const std::optional<double> value = detail::value_of_label(of, label);
    if (!value)
      throw data_error(detail::row_text(of.name(), numbers.size()) +
                       detail::is_no_state(detail::excerpt(label), of));
    numbers.push_back(*value);
  }
  return numbers;
}

FUSEFIT_INLINE dataset::dataset(std::initializer_list<column> columns) : dataset(gather(columns, false, 0)) {}

FUSEFIT_INLINE dataset::dataset(const std::vector<column>& columns) : dataset(gather(columns, false, 0)) {}

FUSEFIT_INLINE dataset::dataset(detail::event_table table) {
  for (const auto& values : table.owned) table.columns.push_back(values.data());
  if (table.weighted) table.typical_weight = detail::typical_weight({table.columns.back(), table.size});
  table_ = std::make_shared<const detail::event_table>(std::move(table));
}

FUSEFIT_INLINE dataset dataset::view(const std::vector<column>& columns) { return gather(columns, true, 0); }

FUSEFIT_INLINE double dataset::sum_of_weights() const {
  compensated sum;
  for (const double weight : weights()) sum += weight;
  return weighted() ? sum.value() : static_cast<double>(size());
}

FUSEFIT_INLINE dataset dataset::within(const std::vector<observable>& narrower) const {
  std::vector<column> all = unweighted_columns();
  if (weighted()) all.push_back(fusefit::weights(weights()));
  for (const observable& x : narrower) {
    const std::size_t place = table_->place(x);
    const observable& wider = observables()[place];
    for (const interval& window : x.windows())
      if (!detail::is_within(window, wider))
        throw data_error(detail::concat("observable '", x.name(), "': ", detail::range_text(x),
                                        " is not within the dataset's ", detail::range_text(wider)));
    all[place] = {x, (*this)[x]};
  }
  return gather(all, false, dropped());
}

FUSEFIT_INLINE dataset dataset::where(const condition& region) const {
  const detail::parameter_point declared{detail::parameters_of({region.indicator()}), {}};
  const std::vector<double> holds =
      detail::event_function{{region.indicator()}, declared, detail::evaluation::careful}(*this, size()).front();
  detail::event_table kept{observables(), weighted()};
  for (std::size_t event = 0; event < size(); ++event)
    if (holds[event] != 0) kept.copy_row(*table_, event);
  kept.dropped = dropped() + size() - kept.size;
  return dataset{std::move(kept)};
}

FUSEFIT_INLINE std::vector<column> dataset::unweighted_columns() const {
  std::vector<column> all;
  for (const observable& x : observables()) all.emplace_back(x, (*this)[x]);
  return all;
}

FUSEFIT_INLINE dataset dataset::reweighted(const column& new_weights) const {
  std::vector<column> all = unweighted_columns();
  all.push_back(new_weights);
  return gather(all, false, dropped());
}

/// Throws for a value that is not finite, or no state. Returns whether all lie in the range.
FUSEFIT_INLINE bool dataset::validate(const column& c, const column& first) {
  if (c.size() != first.size())
    throw data_error(detail::concat("column '", c.name(), "' has ", c.size(), " values, but '", first.name(),
                                    "' has ", first.size()));
  const interval range = c.of_ ? c.of_->windows().front() : interval{-detail::largest, detail::largest};
  bool inside = true;
  for (std::size_t row = 0; row < c.size(); ++row) {
    if (range.contains(c[row])) continue;
    if (!std::isfinite(c[row]))
      throw data_error(detail::concat(detail::row_text(c.name(), row), c[row], " is not a finite number"));
    if (c.of_ && !detail::can_hold(*c.of_, c[row]))
      throw data_error(detail::row_text(c.name(), row) + detail::is_no_state(detail::to_text(c[row]), *c.of_));
    inside = inside && c.of_ && c.of_->contains(c[row]);
  }
  return inside;
}

/// Points at the columns' values if it may `borrow` them and they can serve as they are, and else copies them.
FUSEFIT_INLINE dataset dataset::gather(const std::vector<column>& columns, bool borrow,
                                       std::size_t dropped_before) {
  std::vector<column> ordered; // with the weights last
  for (const bool has_observable : {true, false})
    for (const column& c : columns)
      if (c.of_.has_value() == has_observable) ordered.push_back(c);

  std::vector<observable> observables;
  for (const column& c : ordered) {
    if (c.of_) observables.push_back(*c.of_);
    borrow = validate(c, ordered.front()) && c.floats_.empty() && borrow;
  }
  if (ordered.size() > observables.size() + 1) throw data_error("a dataset takes one column of weights at most");
  detail::event_table table{observables, ordered.size() > observables.size()};
  table.dropped = dropped_before;

  const std::size_t rows = ordered.front().size();
  if (borrow) {
    table.owned.clear();
    for (const column& c : ordered) table.columns.push_back(c.doubles_.data());
    table.size = rows;
    table.viewed = std::move(ordered);
  } else {
    for (auto& values : table.owned) values.reserve(rows);
    std::vector<double> row(ordered.size());
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = ordered[i][r];
      table.add_row(row);
    }
  }
  return dataset{std::move(table)};
}

} // namespace fusefit
