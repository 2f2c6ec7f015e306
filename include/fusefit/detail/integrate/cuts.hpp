// Finds where a formula changes branch, along one of its columns.
#pragma once

#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/detail/graph/enclosure.hpp>
#include <fusefit/detail/graph/switches.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// About the spacing of the doubles at `x`, but no finer than matters in a range of this width.
inline double resolution_at(double x, interval range) {
  return epsilon * std::max(std::abs(x), range.width() / 64);
}

/// A formula and its slope along one column, one point at a time.
class line_function {
public:
  struct point {
    double value = 0;
    double slope = 0;
  };

  line_function(const graph& source, node_id root, std::size_t column) {
    // Derivatives are taken for inputs, so here the column is input 0, and the true inputs follow it.
    graph g;
    const node_id value = copier{source, g, [&](node_id id) {
                                   const node& n = source[id];
                                   if (n.code == op::column && n.datum == column) return g.leaf(op::input, 0);
                                   return n.code == op::input ? g.leaf(op::input, 1 + n.datum) : no_node;
                                 }}(root);
    const sparse_gradient slopes = forward_derivatives{g, {0}}(value);
    tape_ = tape{g, std::array{value, slopes.empty() ? zero_node : slopes.front().second}};
    values_ = tape_.initial();
  }

  /// `row` has a value for each column.
  void set(std::span<const double> inputs, std::span<const double> row) {
    for (const auto [place, number] : tape_.inputs()) values_[place] = number == 0 ? 0 : inputs[number - 1];
    for (const auto [place, number] : tape_.columns()) values_[place] = row[number];
  }

  point operator()(double x) {
    for (const auto [place, number] : tape_.inputs())
      if (number == 0) values_[place] = x;
    tape_.run(values_);
    return {values_[tape_.outputs()[0]], values_[tape_.outputs()[1]]};
  }

private:
  tape tape_;
  std::vector<double> values_;
};

/// Finds the cuts of one switch by bisection. Interval arithmetic says which parts cannot hide a pair of them.
class cut_search {
public:
  /// `g` gains a few nodes.
  cut_search(graph& g, node_id branching, std::size_t column)
      : column_(column), branch_(g, branch_number(g, branching), column),
        bounds_(tape{g, std::array{branch_number(g, branching)}}) {}

  /// Each cut as the narrow interval that holds it, in rising order. `row` has the values of the other columns.
  const std::vector<interval>& operator()(std::span<const double> inputs, std::span<const double> row,
                                          const std::vector<interval>& ranges) {
    branch_.set(inputs, row);
    bounds_.set_inputs(inputs);
    sides_.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) sides_[i] = {row[i], row[i]};
    cuts_.clear();
    for (const interval range : ranges) {
      range_ = range;
      suspects_.fill(0);
      search(range, branch_(range.lo).value, branch_(range.hi).value, 0);
    }
    return cuts_;
  }

private:
  /// Parts whose ends agree are searched to this depth, and no more of them at any depth than this.
  static constexpr std::size_t deepest_suspect = 36;
  static constexpr std::size_t most_suspects = 1024;

  static node_id branch_number(graph& g, node_id branching) {
    if (g[branching].code == op::bin) return branching;
    const node_id gap = gap_of(g, branching);
    return g.subtract(g.make(op::less, zero_node, gap), g.make(op::less, gap, zero_node));
  }

  bool is_suspect(interval part, std::size_t depth) {
    if (depth >= deepest_suspect || suspects_[depth] == most_suspects) return false;
    sides_[column_] = part;
    bounds_.enclose(sides_);
    if (bounds_.bounds(0).width() == 0) return false;
    ++suspects_[depth];
    return true;
  }

  void search(interval part, double first, double last, std::size_t depth) {
    if (first == last && !is_suspect(part, depth)) return;
    if (part.width() <= resolution_at(part.middle(), range_)) {
      if (first != last) cuts_.push_back(part);
      return;
    }
    const double middle = branch_(part.middle()).value;
    search({part.lo, part.middle()}, first, middle, depth + 1);
    search({part.middle(), part.hi}, middle, last, depth + 1);
  }

  std::size_t column_;
  line_function branch_;
  enclosure bounds_;
  std::vector<interval> sides_;
  interval range_;
  std::array<std::size_t, deepest_suspect> suspects_{};
  std::vector<interval> cuts_;
};

} // namespace fusefit::detail
