// Formulas as users and shapes write them: immutable trees that share their branches.
#pragma once

#include <fusefit/math/detail/op.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit {

namespace detail {
struct term;
struct expression_access;
struct leaf_access;
} // namespace detail

/// A formula in numbers, parameters and observables, such as `mean + 0.563`. Cheap to copy.
class expression {
public:
  expression() : expression(0.0) {}
  expression(double number); // NOLINT(google-explicit-constructor): a number is a constant

  // Formulas are full of temporaries, and compile much sooner if these are calls.
  [[gnu::noinline]] expression(const expression&) = default;
  expression(expression&&) noexcept = default;
  [[gnu::noinline]] expression& operator=(const expression&) = default;
  [[gnu::noinline]] expression& operator=(expression&&) noexcept = default;
  [[gnu::noinline]] ~expression() = default;

protected:
  explicit expression(std::shared_ptr<const detail::term> root) : root_(std::move(root)) {}

private:
  friend detail::expression_access;
  std::shared_ptr<const detail::term> root_;
};

namespace detail {

/// What a leaf, a look-up or a survey refers to; the operation tells its type.
using attachment = std::shared_ptr<const void>;

struct term {
  op code = op::constant;
  std::vector<expression> operands{};
  double number = 0;
  attachment attached{};
  bool has_observable = false;

  template <std::destructible T>
  [[nodiscard]] const T& info() const {
    return *static_cast<const T*>(attached.get());
  }
};

struct expression_access {
  static const term& root(const expression& e) { return *e.root_; }

  static expression wrap(term root) {
    root.has_observable = root.code == op::observable;
    for (const expression& operand : root.operands) root.has_observable |= operand.root_->has_observable;
    return expression{std::make_shared<const term>(std::move(root))};
  }
};

inline const term& root_of(const expression& e) { return expression_access::root(e); }

inline std::optional<double> constant_value(const expression& e) {
  return root_of(e).code == op::constant ? std::optional{root_of(e).number} : std::nullopt;
}

[[gnu::noinline]] inline expression record(op code, std::vector<expression> operands, attachment attached = {}) {
  const auto number = [&](std::size_t i) { return i < operands.size() ? constant_value(operands[i]) : 0.0; };
  if (is_arithmetic(code)) {
    const auto a = number(0);
    const auto b = number(1);
    if (code == op::select && a) return operands[*a != 0 ? 1 : 2];
    if (a && b) return apply(code, *a, *b);
  }
  return expression_access::wrap({.code = code, .operands = std::move(operands), .attached = std::move(attached)});
}

[[gnu::noinline]] inline expression record(op code, const expression& a) { return record(code, std::vector{a}); }
[[gnu::noinline]] inline expression record(op code, const expression& a, const expression& b) {
  return record(code, std::vector{a, b});
}

/// The n-th `input` or `dummy`.
inline expression placeholder(op code, std::size_t n) {
  return expression_access::wrap({.code = code, .number = static_cast<double>(n)});
}

/// Computes a result for each node of an expression from those of its operands: once a node, left to right.
template <std::copyable Result>
class expression_walk {
public:
  template <std::invocable<const expression&, std::vector<Result>&> Combine>
  Result operator()(const expression& e, const Combine& combine) {
    if (const auto known = done_.find(&root_of(e)); known != done_.end()) return known->second.second;
    std::vector<Result> operands;
    operands.reserve(root_of(e).operands.size());
    for (const expression& operand : root_of(e).operands) operands.push_back((*this)(operand, combine));
    Result result = combine(e, operands);
    done_.emplace(&root_of(e), std::pair{e, result});
    return result;
  }

private:
  // Holding each expression keeps its address from being reused.
  std::unordered_map<const term*, std::pair<expression, Result>> done_;
};

/// `e` with each leaf replaced by what `replace` gives for it.
template <std::invocable<const expression&> Replace>
expression replace_leaves(const expression& e, Replace replace) {
  return expression_walk<expression>{}(e, [&](const expression& node, std::vector<expression>& operands) {
    if (operands.empty()) return expression{replace(node)};
    const auto same = [](const expression& a, const expression& b) { return &root_of(a) == &root_of(b); };
    if (std::ranges::equal(operands, root_of(node).operands, same)) return node;
    return record(root_of(node).code, std::move(operands), root_of(node).attached);
  });
}

/// The nodes of one kind, in order of first appearance.
inline std::vector<expression> nodes_of(const std::vector<expression>& roots, op code) {
  std::vector<expression> found;
  expression_walk<char> walk;
  for (const expression& root : roots)
    walk(root, [&](const expression& node, std::vector<char>&) {
      if (root_of(node).code == code) found.push_back(node);
      return char{};
    });
  return found;
}

} // namespace detail

[[gnu::noinline]] inline expression::expression(double number)
    : root_(std::make_shared<const detail::term>(detail::term{.number = number})) {}

} // namespace fusefit
