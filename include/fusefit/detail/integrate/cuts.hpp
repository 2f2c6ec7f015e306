// Finds where a formula changes branch, along one of its columns.
#pragma once

#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/detail/graph/switches.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// About the spacing of the doubles at `x`, but no finer than matters in a range of this width.
inline double resolution_at(double x, interval range) {
  return epsilon * std::max(std::abs(x), range.width() / 64);
}

/// A formula's slope along one column, as a node of the same graph.
inline node_id slope_along(graph& g, node_id root, std::size_t column) {
  // Derivatives are taken for inputs, so in a copy the column is input 0, and the true inputs follow it.
  graph copy;
  const node_id value = copier{g, copy, [&](node_id id) {
                                 const node& n = g[id];
                                 if (n.code == op::column && n.datum == column) return copy.leaf(op::input, 0);
                                 return n.code == op::input ? copy.leaf(op::input, 1 + n.datum) : no_node;
                               }}(root);
  const sparse_gradient slopes = forward_derivatives{copy, {0}}(value);
  return copier{copy, g, [&](node_id id) {
                  if (copy[id].code != op::input) return no_node;
                  return copy[id].datum == 0 ? g.leaf(op::column, column) : g.leaf(op::input, copy[id].datum - 1);
                }}(slopes.empty() ? zero_node : slopes.front().second);
}

/// A formula and its slope along one column, one point at a time.
class line_function {
public:
  struct point {
    double value = 0;
    double slope = 0;
  };

  /// `g` gains a few nodes.
  line_function(graph& g, node_id root, std::size_t column)
      : function_(g, std::array{root, slope_along(g, root, column)}), column_(column) {}

  /// `row` has a value for each column.
  void set(std::span<const double> inputs, std::span<const double> row) {
    function_.set_inputs(inputs);
    row_.assign(row.begin(), row.end());
  }

  point operator()(double x) {
    row_[column_] = x;
    return {function_(row_), function_.result(1)};
  }

private:
  point_function function_;
  std::size_t column_;
  std::vector<double> row_;
};

/// Finds the cuts of one switch by bisection. Interval arithmetic says which parts cannot hide a pair of them.
class cut_search {
public:
  /// `g` gains a few nodes.
  cut_search(graph& g, node_id branching, std::size_t column)
      : column_(column), branch_(g, std::array{branch_number(g, branching)}),
        bounds_(tape{g, std::array{branch_number(g, branching), gap_of(g, branching),
                                   slope_along(g, gap_of(g, branching), column)}}),
        is_continuous_(!has_jumps(g, gap_of(g, branching))) {
    const node& operand = g[g[branching].operands[0]];
    if (g[branching].code == op::bin && operand.code == op::column) edges_ = g.attached(branching).table;
  }

  void set_inputs(std::span<const double> inputs) {
    branch_.set_inputs(inputs);
    bounds_.set_inputs(inputs);
  }

  /// Each cut as the narrow interval that holds it, in rising order. `row` has the values of the other columns.
  const std::vector<interval>& operator()(std::span<const double> row, const std::vector<interval>& ranges) {
    row_.assign(row.begin(), row.end());
    sides_.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) sides_[i] = {row[i], row[i]};
    cuts_.clear();
    for (const interval range : ranges) {
      range_ = range;
      suspects_.fill(0);
      if (edges_)
        list_edges();
      else
        search(range, branch_at(range.lo), branch_at(range.hi), 0, false);
    }
    return cuts_;
  }

  /// The mean of branch_at() over a line.
  double mean_branch(std::span<const double> row, const std::vector<interval>& ranges) {
    const std::vector<interval>& cuts = (*this)(row, ranges);
    auto cut = cuts.begin();
    double sum = 0;
    double length = 0;
    for (const interval range : ranges) {
      double from = range.lo;
      for (; cut != cuts.end() && cut->hi <= range.hi; ++cut)
        sum += branch_at(cut->lo) * (cut->hi - std::exchange(from, cut->hi));
      sum += branch_at(range.hi) * (range.hi - from);
      length += range.width();
    }
    return sum / length;
  }

  /// On the line of the last search: the number of a bin, or else 0 or 1.
  double branch_at(double x) {
    row_[column_] = x;
    return branch_(row_);
  }

private:
  /// Parts whose ends agree are searched to this depth, and no more of them at any depth than this.
  static constexpr std::size_t deepest_suspect = 36;
  static constexpr std::size_t most_suspects = 1024;

  static node_id branch_number(graph& g, node_id branching) {
    return facts_of(g[branching].code).discrete ? branching : g.make(op::less, gap_of(g, branching), zero_node);
  }

  static bool has_jumps(const graph& g, node_id root) {
    for (const node_id id : g.needed(std::array{root}))
      if (g[id].varies() && facts_of(g[id].code).discrete) return true;
    return false;
  }

  void list_edges() {
    for (const double edge : std::span{*edges_}.subspan(1, edges_->size() - 2))
      if (edge > range_.lo && edge <= range_.hi) cuts_.push_back({std::nextafter(edge, -infinity), edge});
  }

  /// Of the part that was enclosed last.
  [[nodiscard]] bool only_rises_or_falls() const {
    return is_continuous_ && std::isfinite(bounds_.bounds(1).width()) && !bounds_.bounds(2).contains(0);
  }

  /// Where the gap is `monotonic`, a part whose ends agree has no cut.
  void search(interval part, double first, double last, std::size_t depth, bool monotonic) {
    const bool may_look = depth < deepest_suspect && suspects_[depth] < most_suspects;
    if (!monotonic && may_look) {
      sides_[column_] = part;
      bounds_.enclose(sides_);
      monotonic = bounds_.bounds(0).width() == 0 || only_rises_or_falls();
    }
    if (first == last) {
      if (monotonic || !may_look) return;
      ++suspects_[depth];
    }
    if (part.width() <= resolution_at(part.middle(), range_)) {
      if (first != last) cuts_.push_back(part);
      return;
    }
    const double middle = branch_at(part.middle());
    search({part.lo, part.middle()}, first, middle, depth + 1, monotonic);
    search({part.middle(), part.hi}, middle, last, depth + 1, monotonic);
  }

  std::size_t column_;
  point_function branch_;
  enclosure bounds_; ///< of the branch, the gap and its slope
  bool is_continuous_;
  std::shared_ptr<const lookup_table> edges_; ///< of a table that is looked up by the column itself
  std::vector<double> row_;
  std::vector<interval> sides_;
  interval range_;
  std::array<std::size_t, deepest_suspect> suspects_{};
  std::vector<interval> cuts_;
};

} // namespace fusefit::detail
