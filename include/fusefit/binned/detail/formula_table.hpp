// Folds many formulas that differ only in their constants into one, which looks those constants up.
//
// A shape gives its integral over one bin as a formula, with the edges among its constants. Folded, the integrals
// over all bins are one formula of a bin's number, which any backend can run, and no shape needs to know of it.
#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/templates/detail/grid_axis.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Some formulas of one structure.
class formula_pattern {
public:
  formula_pattern(term_list first, std::size_t count)
      : first_(std::move(first)), constants_(first_.size()), count_(count) {}

  [[nodiscard]] bool matches(const term_list& other) const {
    if (other.size() != first_.size()) return false;
    for (std::size_t i = 0; i < other.size(); ++i) {
      const term& a = first_[i].node.root();
      const term& b = other[i].node.root();
      if (a.code != b.code || first_[i].operands != other[i].operands || a.attached != b.attached ||
          a.parameter != b.parameter || (a.code != op::constant && a.number != b.number))
        return false;
    }
    return true;
  }

  void add(std::size_t number, const term_list& formula) {
    for (std::size_t i = 0; i < formula.size(); ++i) {
      const double usual = first_[i].node.root().number;
      const double own = formula[i].node.root().number;
      if (own == usual) continue;
      constants_[i].resize(count_, usual);
      constants_[i][number] = own;
    }
  }

  [[nodiscard]] expression at(const expression& number) const {
    std::vector<expression> made;
    for (const auto& [node, places] : first_) {
      const lookup_table& table = constants_[made.size()];
      if (varies(table)) {
        const std::size_t first_equal = index_of(constants_, table);
        made.push_back(first_equal < made.size() ? made[first_equal] : entry_of(share_table(table), number));
        continue;
      }
      std::vector<expression> operands;
      bool changed = false;
      for (const expression& old : node.root().operands)
        changed |= &operands.emplace_back(made[places[operands.size()]]).root() != &old.root();
      made.push_back(changed ? record(node.root().code, std::move(operands), node.root().attached) : node);
    }
    return made.back();
  }

private:
  /// The widths of equal bins differ by rounding alone. As one constant, all that follows from them is done once.
  static bool varies(const lookup_table& table) {
    return std::ranges::any_of(table, [&](double value) { return !(std::abs(value / table.front() - 1) < 1e-13); });
  }

  term_list first_;
  std::vector<lookup_table> constants_; ///< for each node; empty where all the formulas agree
  std::size_t count_;
};

/// Formulas 0, 1, ... of which some may be left out. A shape may have a few structures, as on the two sides of an
/// endpoint.
class formula_table {
public:
  explicit formula_table(std::size_t count) : pattern_of_(count) {}

  /// False if there are too many structures. Each quadrature has its own.
  [[nodiscard]] bool add(std::size_t number, const expression& formula) {
    constexpr std::size_t most_patterns = 8;
    term_list nodes;
    nodes.add(formula);
    std::size_t p = 0;
    while (p < patterns_.size() && !patterns_[p].matches(nodes)) ++p;
    if (p == most_patterns) return false;
    pattern_of_[number] = static_cast<double>(p);
    if (p < patterns_.size())
      patterns_[p].add(number, nodes);
    else
      patterns_.emplace_back(std::move(nodes), pattern_of_.size());
    return true;
  }

  [[nodiscard]] expression at(const expression& number) const {
    const expression pattern = entry_of(share_table(pattern_of_), number);
    expression chosen = patterns_.front().at(number);
    for (std::size_t p = 1; p < patterns_.size(); ++p)
      chosen = select(equal(pattern, static_cast<double>(p)), patterns_[p].at(number), chosen);
    return chosen;
  }

private:
  std::vector<formula_pattern> patterns_;
  lookup_table pattern_of_;
};

} // namespace fusefit::detail
