#pragma once

#include <fusefit/data/column.hpp>
#include <fusefit/math/compensated.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Columns as a dataset holds them: one for each observable, then the weights if there are any.
struct event_table {
  std::vector<observable> observables;
  bool weighted = false;
  std::size_t size = 0;
  std::size_t dropped = 0;
  double typical_weight = 1;            ///< Σ w² / Σ |w|
  std::vector<aligned_doubles> owned{}; ///< empty for a view
  std::vector<const double*> columns{};
  std::vector<column> viewed{}; ///< keeps alive the temporaries that a view reads

  event_table(std::vector<observable> of, bool has_weights) : observables(std::move(of)), weighted(has_weights) {
    if (observables.empty()) throw data_error("a dataset needs at least one observable");
    for (std::size_t i = 0; i < observables.size(); ++i)
      if (index_of_name(observables, observables[i].name()) != i)
        throw data_error(concat("a dataset has two columns for observable '", observables[i].name(), '\''));
    owned.resize(observables.size() + (weighted ? 1 : 0));
  }

  /// Keeps or drops one row of finite numbers.
  void add_row(std::span<const double> row) {
    for (std::size_t i = 0; i < observables.size(); ++i)
      if (!observables[i].contains(row[i])) {
        ++dropped;
        return;
      }
    for (std::size_t i = 0; i < owned.size(); ++i) owned[i].push_back(row[i]);
    ++size;
  }
};

inline double typical_weight(std::span<const double> weights) {
  double sizes = 0;
  double squares = 0;
  for (const double w : weights) {
    sizes += std::abs(w);
    squares += w * w;
  }
  return squares > 0 ? squares / sizes : 1;
}

} // namespace detail

/// Events, as one array for each observable. It is immutable, and copies share the arrays.
///
/// It keeps the events that lie inside all its observables' closed ranges, in their order, and counts the rest.
class dataset {
public:
  /// `dataset{{m, masses}, {t, times}, weights(w)}` copies the values.
  dataset(std::initializer_list<column> columns) : dataset(std::vector<column>(columns), false) {}
  explicit dataset(const std::vector<column>& columns) : dataset(columns, false) {}

  explicit dataset(detail::event_table table) {
    for (const auto& values : table.owned) table.columns.push_back(values.data());
    if (table.weighted) table.typical_weight = detail::typical_weight({table.columns.back(), table.size});
    table_ = std::make_shared<const detail::event_table>(std::move(table));
  }

  /// Reads the caller's arrays where they are; they must outlive it and its likelihoods, unchanged. It holds on
  /// to temporaries. Floats, or an event to drop, force a copy all the same: see is_view().
  static dataset view(const std::vector<column>& columns) { return {columns, true}; }

  [[nodiscard]] std::size_t size() const { return table_->size; }
  [[nodiscard]] std::size_t dropped() const { return table_->dropped; }
  [[nodiscard]] bool is_view() const { return table_->owned.empty(); }
  [[nodiscard]] bool weighted() const { return table_->weighted; }
  [[nodiscard]] const std::vector<observable>& observables() const { return table_->observables; }

  /// The values of the observable that has this name.
  [[nodiscard]] std::span<const double> operator[](const observable& x) const {
    return {table_->columns[place(x)], size()};
  }

  /// Empty unless weighted().
  [[nodiscard]] std::span<const double> weights() const {
    return weighted() ? std::span{table_->columns.back(), size()} : std::span<const double>{};
  }

  [[nodiscard]] double sum_of_weights() const {
    compensated sum;
    for (const double weight : weights()) sum += weight;
    return weighted() ? sum.value() : static_cast<double>(size());
  }

  /// The events inside narrower ranges or windows of some observables. Those cut add to dropped().
  [[nodiscard]] dataset within(const std::vector<observable>& narrower) const {
    std::vector<column> all = columns(weighted());
    for (const observable& x : narrower) {
      const observable& wider = observables()[place(x)];
      for (const interval& w : x.windows())
        if (std::ranges::none_of(wider.windows(),
                                 [&](const interval& kept) { return kept.lo <= w.lo && w.hi <= kept.hi; }))
          throw data_error(detail::concat("observable '", x.name(), "': ", detail::range_text(x),
                                          " is not within the dataset's ", detail::range_text(wider)));
      all[place(x)] = {x, (*this)[x]};
    }
    return {all, false, dropped()};
  }

  /// The same events with these weights, in place of any that they had.
  template <detail::number_range R>
  [[nodiscard]] dataset with_weights(const R& values) const {
    std::vector<column> all = columns(false);
    all.push_back(fusefit::weights(values));
    return {all, false, dropped()};
  }

  [[nodiscard]] const detail::event_table& table() const { return *table_; }

private:
  dataset(std::vector<column> columns, bool borrow, std::size_t dropped_before = 0)
      : dataset(gather(std::move(columns), borrow, dropped_before)) {}

  [[nodiscard]] std::size_t place(const observable& x) const {
    if (!detail::has_name(observables(), x))
      throw data_error(detail::concat("the dataset has no column for observable '", x.name(), "', only for ",
                                      detail::quoted_names(observables())));
    return detail::index_of_name(observables(), x.name());
  }

  [[nodiscard]] std::vector<column> columns(bool with_weights) const {
    std::vector<column> all;
    for (const observable& x : observables()) all.emplace_back(x, (*this)[x]);
    if (with_weights) all.push_back(fusefit::weights(weights()));
    return all;
  }

  /// Throws for a value that is not finite. Returns whether all lie in the range.
  static bool validate(const column& c, const column& first) {
    if (c.size() != first.size())
      throw data_error(detail::concat("column '", c.name(), "' has ", c.size(), " values, but '", first.name(),
                                      "' has ", first.size()));
    const interval range = c.of_ ? c.of_->windows().front() : interval{-detail::largest, detail::largest};
    bool inside = true;
    for (std::size_t row = 0; row < c.size(); ++row) {
      if (range.contains(c[row])) continue;
      if (!std::isfinite(c[row]))
        throw data_error(detail::concat("column '", c.name(), "', row ", row, " (counting from 0): ", c[row],
                                        " is not a finite number"));
      inside = inside && c.of_ && c.of_->contains(c[row]);
    }
    return inside;
  }

  static detail::event_table gather(std::vector<column> columns, bool borrow, std::size_t dropped_before) {
    if (const auto w = std::ranges::find_if(columns, [](const column& c) { return !c.of_; }); w != columns.end())
      std::rotate(w, w + 1, columns.end()); // the weights go last
    std::vector<observable> observables;
    bool inside = true;
    for (const column& c : columns) {
      if (c.of_) observables.push_back(*c.of_);
      inside = validate(c, columns.front()) && inside;
      borrow = borrow && c.floats_.empty();
    }
    if (columns.size() > observables.size() + 1) throw data_error("a dataset takes one column of weights at most");
    detail::event_table table{observables, columns.size() > observables.size()};
    table.dropped = dropped_before;
    const std::size_t rows = columns.front().size();
    if (inside && borrow) {
      table.owned.clear();
      for (const column& c : columns) table.columns.push_back(c.doubles_.data());
      table.size = rows;
      table.viewed = std::move(columns);
      return table;
    }
    for (auto& values : table.owned) values.reserve(rows);
    std::vector<double> row(columns.size());
    for (std::size_t r = 0; r < rows; ++r) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = columns[i][r];
      table.add_row(row);
    }
    return table;
  }

  std::shared_ptr<const detail::event_table> table_;
};

} // namespace fusefit
