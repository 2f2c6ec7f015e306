// Finds a few weighted rows that stand for all the events of a term in one observable, at one point.
//
// It walks down the tree of panels. A panel on which the formula is proved smooth gives its nodes. Any other is
// split, and one that cannot be gives its own events. The rows depend on the events and the coefficients alone.
#pragma once

#include <fusefit/detail/condense/panel_tree.hpp>
#include <fusefit/detail/condense/smoothness.hpp>
#include <fusefit/detail/util/aligned.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail::condense {

class condenser {
public:
  /// Whether so many events are worth it, for a formula in one column.
  static bool suits(const event_formula& formula, std::size_t events) {
    return events >= least_events && events <= panel_tree::most_events && smoothness_formula{formula, {}}.cuts() <= events / events_per_cut;
  }

  /// Its memory is at most that of the events' values.
  condenser(const event_list& events, interval range, std::size_t threads)
      : most_rows_(events.size / (events.weights != nullptr ? 32 : 16)), most_panels_(events.size / 128),
        tree_(events, range, (events.size - 2 * most_rows_) * sizeof(double) - 2 * most_panels_ * sizeof(panel_id), threads) {
    values_.reserve(most_rows_);
    weights_.reserve(most_rows_);
    waiting_.reserve(most_panels_);
    rough_leaves_.reserve(most_panels_);
  }

  /// After this, nothing is allocated for that formula.
  void reserve(const smoothness_formula& formula) { test_.reserve(formula); }

  /// Finds the rows, with the events' weights to the power of 1 or 2. False if they would save too little.
  bool operator()(const smoothness_formula& formula, std::span<const double> coefficients, std::size_t power) {
    const panel& all = tree_[panel_tree::root];
    values_.clear();
    weights_.clear();
    waiting_.clear();
    if (formula.cuts() > all.count / events_per_cut || !tree_.grow()) return false;
    test_.start(formula, coefficients);
    const double widest = all.span.width() / formula.least_panels();
    if (!add_parts(all)) return false;
    for (std::size_t next = 0; next < waiting_.size();)
      if (!test_panels(next, widest, power) || !enter_rough_leaves(power)) return false;
    return true;
  }

  [[nodiscard]] std::size_t rows() const { return values_.size(); }
  /// The values and the weights, which stay where they are.
  [[nodiscard]] std::array<const double*, 2> columns() const { return {values_.data(), weights_.data()}; }

private:
  // With fewer events, a pass over them all is quicker.
  static constexpr std::size_t least_events = 80'000;
  static constexpr std::size_t events_per_cut = 6000;

  // Those of these that return false have run out of room.

  [[nodiscard]] std::size_t room() const { return most_rows_ - rows(); }

  /// Goes down as far as the leaves, and lists the rough ones.
  bool test_panels(std::size_t& next, double widest, std::size_t power) {
    using enum smoothness_test::verdict;
    rough_leaves_.clear();
    std::size_t own_rows = 0;
    std::size_t doomed = 0; // the events of faulty leaves, which opening would hardly help
    for (; next < waiting_.size(); ++next) {
      const panel_id id = waiting_[next];
      const panel& here = tree_[id];
      const auto found = here.span.width() > widest ? rough : test_(here.span);
      if (found == smooth) {
        if (!add_nodes(here.span, tree_.weights(id, power))) return false;
      } else if (!here.is_leaf) {
        if (!add_parts(here)) return false;
      } else {
        rough_leaves_.push_back(id);
        own_rows += tree_.is_worth_opening(here) ? nodes_per_panel : here.count;
        doomed += found == faulty ? here.count : 0;
      }
      if (own_rows > room() || doomed > 2 * most_rows_) return false;
    }
    return true;
  }

  bool enter_rough_leaves(std::size_t power) {
    tree_.gather(rough_leaves_);
    return std::ranges::all_of(rough_leaves_, [&](panel_id id) { return tree_.open(id) ? add_parts(tree_[id]) : add_events(tree_.events_of(id), power); });
  }

  bool add_parts(const panel& whole) {
    if (waiting_.size() + whole.parts > most_panels_) return false;
    for (panel_id i = 0; i < whole.parts; ++i) waiting_.push_back(whole.first_part + i);
    return true;
  }

  bool add_nodes(interval span, const node_values& weights) {
    if (room() < nodes_per_panel) return false;
    node_values nodes{};
    nodes.fill(span.middle());
    nodes.add(node_places, span.width() / 2);
    values_.insert(values_.end(), nodes.begin(), nodes.end());
    weights_.insert(weights_.end(), weights.begin(), weights.end());
    return true;
  }

  bool add_events(const event_list& own, std::size_t power) {
    if (room() < own.size) return false;
    for (std::size_t i = 0; i < own.size; ++i) {
      values_.push_back(own.value(i));
      weights_.push_back(own.weight(i, power));
    }
    return true;
  }

  std::size_t most_rows_;
  std::size_t most_panels_;
  panel_tree tree_;
  smoothness_test test_;
  std::vector<panel_id> waiting_; ///< in the order of their tests, which is from the widest down
  std::vector<panel_id> rough_leaves_;
  aligned_doubles values_;
  aligned_doubles weights_;
};

} // namespace fusefit::detail::condense
