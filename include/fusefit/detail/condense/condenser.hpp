// Finds a few weighted rows that stand for all the events of a term, at one point.
//
// It walks down the tree of panels. A panel on which the formula is proved smooth gives its nodes. Any other is
// split, and one that cannot be gives its own events. The rows depend on the events and the coefficients alone.
#pragma once

#include <fusefit/detail/condense/panel_tree.hpp>
#include <fusefit/detail/condense/smoothness.hpp>
#include <fusefit/detail/util/aligned.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail::condense {

/// A term's columns, which must outlive what condenses them.
struct source_table {
  const double* values = nullptr; ///< of the continuous observable
  interval range{};
  std::size_t axis = 0; ///< its place among the formula's columns; the categories have the others in turn
  strata layers{};
  const double* weights = nullptr;
  std::size_t size = 0;
};

class condenser {
public:
  static constexpr std::size_t least_events = 80'000;
  /// In less memory than so many take, the leaves would be too wide for a peak with a tail.
  static constexpr std::size_t roomy_events = 160'000;

  /// Whether it may be quicker than a pass over all the events.
  static bool suits(const source_table& table, const smoothness_formula& formula) {
    constexpr std::size_t for_a_stratum = 40'000;
    constexpr std::size_t for_a_cut = 6000;
    constexpr std::size_t most_categories = 4;
    constexpr std::size_t most_strata = 64;
    return table.size >= least_events && table.size <= panel_tree::most_events &&
           table.layers.categories.size() <= most_categories && table.layers.size() <= most_strata &&
           table.size / table.layers.size() >= std::max(for_a_stratum, for_a_cut * formula.cuts());
  }

  /// It takes no more memory than the values do, or than those of `roomy_events` would. It must stay where it is.
  condenser(source_table table, std::size_t threads)
      : table_(std::move(table)), columns_(table_.layers.categories.size() + 2), point_(columns_.size() - 1),
        most_rows_(table_.size / (table_.weights != nullptr ? 12 : 8) / columns_.size()),
        most_panels_(table_.size / 128),
        tree_({table_.values, table_.weights, table_.size, &table_.layers}, table_.range,
              (std::max(table_.size, roomy_events) - columns_.size() * most_rows_) * sizeof(double) -
                  2 * most_panels_ * sizeof(panel_id),
              threads) {
    for (aligned_doubles& column : columns_) column.reserve(most_rows_);
    waiting_.reserve(most_panels_);
    rough_leaves_.reserve(most_panels_);
  }

  /// After this, nothing is allocated for that formula.
  void reserve(const smoothness_formula& formula) { test_.reserve(formula); }

  /// Finds the rows, with the events' weights to the power of 1 or 2. False if they would save too little,
  /// where an event takes `share` of the time of a node.
  bool operator()(const smoothness_formula& formula, std::span<const double> coefficients, std::size_t power,
                  double share) {
    for (aligned_doubles& column : columns_) column.clear();
    waiting_.clear();
    power_ = power;
    share_ = share;
    entered_ = 0;
    if (!suits(table_, formula) || !tree_.grow()) return false;
    test_.start(formula, coefficients);
    for (panel_id root = 0; root < tree_.roots(); ++root)
      if (!add_parts(tree_[root])) return false;
    for (std::size_t next = 0; next < waiting_.size();)
      if (!test_panels(next, table_.range.width() / formula.least_panels()) || !enter_rough_leaves()) return false;
    return true;
  }

  [[nodiscard]] std::size_t rows() const { return columns_.back().size(); }
  /// Those of the formula, and then the weights. They stay where they are.
  [[nodiscard]] const std::vector<aligned_doubles>& columns() const { return columns_; }

private:
  [[nodiscard]] std::size_t share_of(std::size_t most) const {
    return static_cast<std::size_t>(share_ * static_cast<double>(most));
  }
  [[nodiscard]] std::size_t room() const { return share_of(most_rows_) - rows(); }

  // The functions that follow return false when there is no more room.

  /// Goes down as far as the leaves, and lists the rough ones.
  bool test_panels(std::size_t& next, double widest) {
    using enum smoothness_test::verdict;
    rough_leaves_.clear();
    std::size_t own_rows = 0;
    std::size_t doomed = 0; // the events of faulty leaves, which opening would hardly help
    for (; next < waiting_.size(); ++next) {
      const panel_id id = waiting_[next];
      const panel& here = tree_[id];
      const auto found = here.span.width() > widest ? rough : test_(place_of(here));
      if (found == smooth) {
        if (!add_nodes(here, tree_.weights(id, power_))) return false;
      } else if (!here.is_leaf) {
        if (!add_parts(here)) return false;
      } else {
        rough_leaves_.push_back(id);
        own_rows += tree_.is_worth_opening(here) ? nodes_per_panel : here.count;
        entered_ += here.count;
        doomed += found == faulty ? here.count : 0;
      }
      if (own_rows > room() || doomed > table_.size / 8 || entered_ > 3 * table_.size / 2) return false;
    }
    return true;
  }

  bool enter_rough_leaves() {
    tree_.gather(rough_leaves_);
    return std::ranges::all_of(rough_leaves_, [&](panel_id id) {
      return tree_.open(id) ? add_parts(tree_[id]) : add_events(tree_[id], tree_.events_of(id));
    });
  }

  bool add_parts(const panel& whole) {
    if (waiting_.size() + whole.parts > share_of(most_panels_)) return false;
    for (panel_id i = 0; i < whole.parts; ++i) waiting_.push_back(whole.first_part + i);
    return true;
  }

  bool add_nodes(const panel& of, const node_values& weights) {
    if (room() < nodes_per_panel) return false;
    node_values nodes{};
    nodes.fill(of.span.middle());
    nodes.add(node_places, of.span.width() / 2);
    columns_[table_.axis].insert(columns_[table_.axis].end(), nodes.begin(), nodes.end());
    columns_.back().insert(columns_.back().end(), weights.begin(), weights.end());
    add_states(of);
    return true;
  }

  bool add_events(const panel& of, const event_list& own) {
    if (room() < own.size) return false;
    for (std::size_t i = 0; i < own.size; ++i) {
      columns_[table_.axis].push_back(own.value(i));
      columns_.back().push_back(own.weight(i, power_));
    }
    add_states(of);
    return true;
  }

  [[nodiscard]] std::size_t column_of(std::size_t category) const {
    return category < table_.axis ? category : category + 1;
  }

  void add_states(const panel& of) {
    for (std::size_t c = 0; c < table_.layers.categories.size(); ++c)
      columns_[column_of(c)].resize(rows(), table_.layers.state(of.stratum, c));
  }

  /// An interval for each of the formula's columns.
  std::span<const interval> place_of(const panel& here) {
    point_[table_.axis] = here.span;
    for (std::size_t c = 0; c < table_.layers.categories.size(); ++c)
      point_[column_of(c)] = hull({table_.layers.state(here.stratum, c)});
    return point_;
  }

  source_table table_;
  std::vector<aligned_doubles> columns_;
  std::vector<interval> point_;
  std::size_t most_rows_;
  std::size_t most_panels_;
  panel_tree tree_;
  smoothness_test test_;
  std::size_t power_ = 1;
  double share_ = 1;
  std::size_t entered_ = 0;       ///< the events of all the rough leaves so far, which take time to gather and open
  std::vector<panel_id> waiting_; ///< in the order of their tests, which is from the widest down
  std::vector<panel_id> rough_leaves_;
};

} // namespace fusefit::detail::condense
