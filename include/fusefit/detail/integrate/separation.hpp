// Writes an integrand as a sum of coefficients times products of simpler functions, which are called *atoms*.
//
// The graph's first columns are the axes of the integral, and the others are its conditions. An input that reaches
// the axes through a root, an exponential or the like is *inner*: when it changes, something has to be integrated
// again anyway. Sums and products are multiplied out only as far as it takes to move the other inputs into
// coefficients, and on request to part the variables from each other.
#pragma once

#include <fusefit/detail/graph/rewrite.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A bit for each column.
using variable_set = std::uint64_t;

/// For each product of atoms, which are in rising order, its coefficient. That depends on no axis.
using separated_sum = std::map<std::vector<node_id>, node_id>;

class separation {
public:
  /// A mean over a sample has no use for axes apart, or for exponents apart, so there they count `as_one`.
  separation(graph& g, node_id integrand, std::size_t axes, bool as_one)
      : g_(&g), root_(integrand), axes_(axes), as_one_(as_one), order_(g.needed(std::array{integrand})) {
    find_inner_inputs();
  }

  [[nodiscard]] variable_set axes() const { return as_one_ ? 1 : (variable_set{1} << axes_) - 1; }
  [[nodiscard]] variable_set variables_of(node_id id) { return facts(id).variables; }
  [[nodiscard]] bool has_input(node_id id) { return facts(id).has_input; }
  [[nodiscard]] bool has_inner_input() const { return has_inner_input_; }

  /// Nothing if there would be too many terms, or if `by_variables` cannot succeed.
  std::optional<separated_sum> operator()(bool by_variables) {
    if (by_variables && is_entangled_) return std::nullopt;
    by_variables_ = by_variables;
    std::vector<char> is_opened(root_ + 1);
    std::vector<char> is_wanted(root_ + 1);
    is_wanted[root_] = 1;
    for (const node_id id : std::views::reverse(order_)) {
      if (is_wanted[id] == 0 || !is_worth_opening(id)) continue;
      is_opened[id] = 1;
      for (const node_id operand : linear_operands(id)) is_wanted[operand] = 1;
    }
    sums_.clear();
    work_ = 0;
    for (const node_id id : order_) {
      if (is_wanted[id] != 0) sums_[id] = is_opened[id] != 0 ? opened(id) : whole(id);
      if (work_ > most_work) return std::nullopt;
    }
    if (sums_[root_].size() > most_terms) return std::nullopt;
    return std::move(sums_[root_]);
  }

private:
  static constexpr std::size_t most_terms = 50'000;
  static constexpr std::size_t most_work = 1'000'000;

  struct node_facts {
    variable_set variables = 0;
    bool has_input = false;
    bool has_outer_input = false;
    bool has_exponential = false; ///< that could be taken out
  };

  /// Nodes that are made on the way are only asked for their variables and inputs.
  node_facts& facts(node_id id) {
    while (facts_.size() <= id) {
      const node n = (*g_)[static_cast<node_id>(facts_.size())];
      node_facts made{.has_input = n.code == op::input};
      const std::size_t bit = !as_one_ ? n.datum : (n.datum < axes_ ? 0 : 1 + n.datum - axes_);
      if (n.code == op::column) made.variables = variable_set{1} << std::min<std::size_t>(bit, 63);
      for (const node_id operand : n.used()) {
        made.variables |= facts_[operand].variables;
        made.has_input |= facts_[operand].has_input;
      }
      facts_.push_back(made);
    }
    return facts_[id];
  }

  bool has_axis(node_id id) { return (variables_of(id) & axes()) != 0; }
  bool is_mixed(node_id id) { return has_axis(id) && std::popcount(variables_of(id)) > 1; }

  /// The operands that a node is linear in.
  [[nodiscard]] std::vector<node_id> linear_operands(node_id id) const {
    const auto [a, b, c] = (*g_)[id].operands;
    switch ((*g_)[id].code) {
    case op::add:
    case op::subtract:
    case op::multiply: return {a, b};
    case op::divide: return {a};
    case op::select: return {b, c};
    default: return {};
    }
  }

  void find_inner_inputs() {
    std::vector<char> is_inner(root_ + 1);
    for (const node_id id : std::views::reverse(order_)) {
      const node n = (*g_)[id];
      const std::vector<node_id> linear = linear_operands(id);
      for (const node_id operand : n.used())
        if (is_inner[id] != 0 || (has_axis(operand) && !contains(linear, operand))) is_inner[operand] = 1;
      const bool can_part = !linear.empty() || n.code == op::exp || n.code == op::min || n.code == op::shift;
      is_entangled_ |= !can_part && is_inner[id] == 0 && variables_of(id) == variables_of(root_);
    }
    for (const node_id id : order_) {
      const node n = (*g_)[id];
      has_inner_input_ |= n.code == op::input && is_inner[id] != 0;
      node_facts& own = facts(id);
      own.has_outer_input = n.code == op::input && is_inner[id] == 0;
      own.has_exponential = n.code == op::exp && !as_one_;
      for (const node_id operand : n.used()) own.has_outer_input |= facts_[operand].has_outer_input;
      for (const node_id operand : linear_operands(id)) own.has_exponential |= facts_[operand].has_exponential;
    }
  }

  bool is_worth_opening(node_id id) {
    const bool is_linear = !linear_operands(id).empty();
    if (!is_linear && (*g_)[id].code != op::exp) return false;
    if (facts(id).has_exponential || (by_variables_ && is_mixed(id))) return true;
    return is_linear && has_axis(id) && facts(id).has_outer_input;
  }

  separated_sum whole(node_id id) {
    if (id == zero_node) return {};
    if (!has_axis(id)) return {{{}, id}};
    const scaled parts = g_->split(id);
    return {{{parts.shape}, parts.scale}};
  }

  separated_sum opened(node_id id) {
    const auto [a, b, c] = (*g_)[id].operands;
    switch ((*g_)[id].code) {
    case op::add: return plus(sums_[a], sums_[b], one_node);
    case op::subtract: return plus(sums_[a], sums_[b], g_->constant(-1));
    case op::multiply: return times(sums_[a], sums_[b]);
    case op::divide: return times(sums_[a], inverse(b));
    case op::select:
      return plus(guarded(sums_[b], a), guarded(sums_[c], g_->make(op::equal, a, zero_node)), one_node);
    default: return exponential(a);
    }
  }

  void add_term(separated_sum& sum, std::vector<node_id> atoms, node_id coefficient) {
    ++work_;
    std::sort(atoms.begin(), atoms.end());
    node_id& known = sum[std::move(atoms)];
    known = g_->add(known, coefficient);
  }

  separated_sum plus(separated_sum sum, const separated_sum& more, node_id sign) {
    work_ += sum.size();
    for (const auto& [atoms, coefficient] : more) add_term(sum, atoms, g_->multiply(sign, coefficient));
    return sum;
  }

  separated_sum times(const separated_sum& a, const separated_sum& b) {
    separated_sum product;
    for (const auto& [left, x] : a)
      for (const auto& [right, y] : b) {
        if (work_ > most_work) return product;
        std::vector<node_id> atoms = left;
        append(atoms, right);
        add_term(product, std::move(atoms), g_->multiply(x, y));
      }
    return product;
  }

  /// The operands of a chain of one operation, as far as their variables are to be parted.
  std::vector<node_id> chain_of(op code, node_id root) {
    std::vector<node_id> ends;
    for (std::vector waiting{root}; !waiting.empty() && ++work_ <= most_work;) {
      const node_id id = waiting.back();
      waiting.pop_back();
      if ((*g_)[id].code == code && by_variables_ && is_mixed(id))
        append(waiting, {(*g_)[id].operands[0], (*g_)[id].operands[1]});
      else
        ends.push_back(id);
    }
    return ends;
  }

  separated_sum inverse(node_id divisor) {
    separated_sum product = whole(one_node);
    for (const node_id factor : chain_of(op::multiply, divisor))
      product = times(product, whole(g_->divide(one_node, factor)));
    return product;
  }

  /// An atom for each addend of the exponent, even for one that has no axis: it is kept out of the coefficient,
  /// which it could take beyond the range of a double.
  separated_sum exponential(node_id exponent) {
    graph& g = *g_;
    std::vector<node_id> atoms;
    for (std::vector<scaled> waiting{{one_node, exponent}}; !waiting.empty() && ++work_ <= most_work;) {
      const auto [scale, id] = waiting.back();
      waiting.pop_back();
      const node n = g[id];
      const auto [a, b, c] = n.operands;
      const bool is_offset = scale == one_node && n.code == op::add && has_axis(a) != has_axis(b) &&
                             g[a].code != op::column && g[b].code != op::column;
      const bool is_parted = is_offset || (by_variables_ && is_mixed(id));
      if (is_parted && (n.code == op::add || n.code == op::subtract))
        append(waiting, {{scale, a}, {n.code == op::add ? scale : g.subtract(zero_node, scale), b}});
      else if (is_parted && g.split(id).scale != one_node)
        waiting.push_back({g.multiply(scale, a), b});
      else
        atoms.push_back(g.make(op::exp, g.multiply(scale, id)));
    }
    std::sort(atoms.begin(), atoms.end());
    return {{atoms, one_node}};
  }

  /// The sum where a test holds, else 0. Atoms may be NaN where it does not, so those on its axes are guarded.
  separated_sum guarded(separated_sum sum, node_id tests) {
    graph& g = *g_;
    for (const node_id test : sum.empty() ? std::vector<node_id>{} : chain_of(op::min, tests))
      for (const auto& [bare, coefficient] : std::exchange(sum, {})) {
        std::vector<node_id> atoms = bare;
        for (node_id& atom : atoms)
          if ((variables_of(atom) & variables_of(test) & axes()) != 0 && g[atom].code != op::exp)
            atom = g.make(op::select, test, atom, zero_node);
        if (has_axis(test) && atoms == bare) atoms.push_back(g.make(op::select, test, one_node, zero_node));
        add_term(sum, atoms, has_axis(test) ? coefficient : g.make(op::select, test, coefficient, zero_node));
      }
    return sum;
  }

  graph* g_;
  node_id root_;
  std::size_t axes_;
  bool as_one_;
  std::vector<node_id> order_;
  std::vector<node_facts> facts_;
  bool has_inner_input_ = false;
  bool is_entangled_ = false; ///< an atom has all the variables
  bool by_variables_ = false;
  std::map<node_id, separated_sum> sums_;
  std::size_t work_ = 0;
};

} // namespace fusefit::detail
