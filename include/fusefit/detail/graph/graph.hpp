// Formulas as the library works on them: one array of nodes, in which equal subexpressions are one node.
//
// Operands come before their users. Products keep the form `uniform * varying`, so that all the factors which are
// the same for every event collect into one coefficient outside the event loop.
#pragma once

#include <fusefit/detail/util/numbering.hpp>
#include <fusefit/math/detail/operation_table.hpp>
#include <fusefit/math/detail/term.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

using node_id = std::uint32_t;
inline constexpr node_id zero_node = 0;
inline constexpr node_id one_node = 1;
inline constexpr node_id no_node = ~node_id{0};

/// A graph has one node for `a + b` and `b + a`, and likewise for products, with the operands in either order.
constexpr bool ignores_order(op code) { return code == op::add || code == op::multiply; }

struct node {
  op code = op::constant;
  bool per_event = false;      ///< depends on a column
  bool per_point = false;      ///< depends on a dummy variable
  bool differentiable = false; ///< may have a derivative with respect to an input
  std::array<node_id, 3> operands{};
  std::uint64_t datum = 0; ///< a constant's bits, a leaf's number, or an attachment's place

  [[nodiscard]] bool varies() const { return per_event || per_point; }
  [[nodiscard]] double number() const { return std::bit_cast<double>(datum); }
  [[nodiscard]] std::span<const node_id> used() const { return {operands.data(), arity(code)}; }
  bool operator==(const node&) const = default;
};

/// A node as `scale * shape`, where the scale is uniform. The shape of a uniform node is 1.
struct scaled {
  node_id scale = one_node;
  node_id shape = one_node;
};

class graph {
public:
  graph() : slots_(256, no_node) {
    constant(0);
    constant(1);
  }

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const node& operator[](node_id id) const { return nodes_[id]; }
  [[nodiscard]] const attachment& attached(node_id id) const { return attachments_[nodes_[id].datum]; }
  [[nodiscard]] const lookup_table& table(node_id lookup) const { return *attached(lookup).table; }

  bool operator==(const graph& other) const { return nodes_ == other.nodes_ && attachments_ == other.attachments_; }

  [[gnu::noinline]] node_id constant(double value) {
    return intern({.datum = std::bit_cast<std::uint64_t>(value == 0 ? 0.0 : value)});
  }

  [[gnu::noinline]] node_id leaf(op code, std::size_t number) {
    return intern({code, code == op::column, code == op::dummy, code == op::input, {}, number});
  }

  /// A look-up or a survey.
  node_id make(op code, attachment item, node_id a, node_id b = zero_node) {
    const void* const address = item.table ? static_cast<const void*>(item.table.get()) : item.over.get();
    const std::size_t place = attachment_places_.enrol(address);
    if (place == attachments_.size()) attachments_.push_back(std::move(item));
    return plain(code, {a, b, zero_node}, place);
  }

  /// An operation, simplified.
  [[gnu::noinline]] node_id make(op code, node_id a, node_id b = zero_node, node_id c = zero_node) {
    if (code == op::select && (is_constant(a) || b == c)) return a == zero_node ? c : b;
    if (is_arithmetic(code) && is_constant(a) && is_constant(b) && is_constant(c))
      return constant(apply(code, nodes_[a].number(), nodes_[b].number(), nodes_[c].number()));
    switch (code) {
    case op::add: return add(a, b);
    case op::subtract: return subtract(a, b);
    case op::multiply: return multiply(a, b);
    case op::divide: return divide(a, b);
    case op::min:
    case op::max: return a == b ? a : plain(code, {a, b});
    case op::frozen: return nodes_[a].differentiable ? plain(code, {a}) : a;
    case op::shift: return nodes_[a].varies() ? plain(code, {a}) : make(op::frozen, a);
    case op::unit: return nodes_[a].differentiable ? plain(code, {a}) : one_node;
    case op::integral: return a == zero_node ? a : plain(code, {a, b});
    default: return plain(code, {a, b, c});
    }
  }

  [[nodiscard]] scaled split(node_id id) const {
    const node& n = nodes_[id];
    if (!n.varies()) return {id, one_node};
    if (n.code == op::multiply && !nodes_[n.operands[0]].varies()) return {n.operands[0], n.operands[1]};
    return {one_node, id};
  }

  [[gnu::noinline]] node_id add(node_id a, node_id b) {
    if (a == zero_node || b == zero_node) return a == zero_node ? b : a;
    if (is_constant(a) && is_constant(b)) return constant(nodes_[a].number() + nodes_[b].number());
    const scaled x = split(a);
    const scaled y = split(b);
    if (x.shape == y.shape && x.shape != one_node) return multiply(add(x.scale, y.scale), x.shape);
    return plain(op::add, {a, b});
  }

  node_id subtract(node_id a, node_id b) {
    if (b == zero_node) return a;
    if (is_constant(a) && is_constant(b)) return constant(nodes_[a].number() - nodes_[b].number());
    if (a == b && nodes_[a].varies()) return zero_node;
    const bool has_scale = nodes_[b].varies() && split(b).scale != one_node;
    return a == zero_node || has_scale ? add(a, multiply(constant(-1), b)) : plain(op::subtract, {a, b});
  }

  [[gnu::noinline]] node_id multiply(node_id a, node_id b) {
    if (a == zero_node || b == zero_node) return zero_node;
    if (!nodes_[a].varies() && !nodes_[b].varies()) return product(a, b);
    const scaled x = split(a);
    const scaled y = split(b);
    const node_id scale = product(x.scale, y.scale);
    return scale == zero_node ? scale : product(scale, product(x.shape, y.shape));
  }

  node_id divide(node_id a, node_id b) {
    if (b == one_node) return a;
    if (!nodes_[a].varies() && !nodes_[b].varies()) return plain(op::divide, {a, b});
    const scaled x = split(a);
    const scaled y = split(b);
    const node_id shape = y.shape == one_node ? x.shape : plain(op::divide, {x.shape, y.shape});
    return multiply(make(op::divide, x.scale, y.scale), shape);
  }

  /// The nodes that `roots` need, operands first. The walk does not go below nodes for which `stop` is true.
  [[nodiscard, gnu::noinline]] std::vector<node_id> needed(std::span<const node_id> roots,
                                                           bool (*stop)(const node&) = nullptr) const {
    // A bit for each node, so that a small formula in a large graph passes over the rest quickly.
    std::vector<std::uint64_t> wanted(nodes_.size() / 64 + 1);
    const auto want = [&](node_id id) { wanted[id / 64] |= std::uint64_t{1} << (id % 64); };
    for (const node_id root : roots) want(root);
    std::vector<node_id> order;
    order.reserve(64);
    for (std::size_t word = wanted.size(); word-- > 0;)
      while (wanted[word] != 0) {
        const auto bit = static_cast<std::size_t>(63 - std::countl_zero(wanted[word]));
        wanted[word] ^= std::uint64_t{1} << bit;
        const node& n = nodes_[order.emplace_back(static_cast<node_id>(64 * word + bit))];
        if (stop != nullptr && stop(n)) continue;
        for (const node_id operand : n.used()) want(operand);
      }
    std::reverse(order.begin(), order.end());
    return order;
  }

private:
  [[nodiscard]] bool is_constant(node_id id) const { return nodes_[id].code == op::constant; }

  node_id product(node_id a, node_id b) {
    if (a == one_node || b == one_node) return a == one_node ? b : a;
    if (is_constant(a) && is_constant(b)) return constant(nodes_[a].number() * nodes_[b].number());
    return plain(op::multiply, {a, b});
  }

  [[gnu::noinline]] node_id plain(op code, const std::array<node_id, 3>& operands, std::uint64_t datum = 0) {
    node n{.code = code, .operands = operands, .datum = datum};
    for (const node_id operand : operands) {
      n.per_event |= nodes_[operand].per_event;
      n.per_point |= nodes_[operand].per_point && !is_quadrature(code);
      n.differentiable |= nodes_[operand].differentiable;
    }
    if (is_flat(code)) n.differentiable = false;
    if (code == op::integral) n.differentiable = true; // a step may move, though nothing under it has a derivative
    return intern(n);
  }

  /// The slot of the open-addressed table that holds `n`, or the empty one where it belongs. A node's flags
  /// follow from the rest of it, so they are not compared.
  node_id& slot_of(const node& n) {
    const auto [a, b, c] = n.operands;
    std::uint64_t hash = (n.datum ^ (n.datum >> 32U)) + (std::uint64_t{static_cast<std::uint8_t>(n.code)} << 24U);
    for (const node_id operand : {std::min(a, b), std::max(a, b), c}) hash = (hash + operand) * 0x9E3779B97F4A7C15U;
    const bool commutes = ignores_order(n.code);
    for (std::size_t i = hash >> 32U;; ++i) {
      node_id& slot = slots_[i & (slots_.size() - 1)];
      if (slot == no_node) return slot;
      const node& held = nodes_[slot];
      const auto [x, y, z] = held.operands;
      const bool same_operands = z == c && ((x == a && y == b) || (commutes && x == b && y == a));
      if (same_operands && held.code == n.code && held.datum == n.datum) return slot;
    }
  }

  node_id intern(const node& n) {
    if (2 * nodes_.size() >= slots_.size()) {
      slots_.assign(4 * slots_.size(), no_node);
      for (node_id id = 0; id < nodes_.size(); ++id) slot_of(nodes_[id]) = id;
    }
    node_id& slot = slot_of(n);
    if (slot == no_node) {
      slot = static_cast<node_id>(nodes_.size());
      nodes_.push_back(n);
    }
    return slot;
  }

  std::vector<node> nodes_;
  std::vector<node_id> slots_;
  std::vector<attachment> attachments_;
  numbering attachment_places_;
};

} // namespace fusefit::detail
