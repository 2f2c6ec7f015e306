// Turns a typed tree into nested lambdas that give its density at an event.
#pragma once

#include <fusefit/likelihood/detail/plain_shape.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit::detail {

using plain_form = exp_form<plain>;

/// Two negative factors make no density.
inline plain_form plain_times(const plain_form& a, const plain_form& b) {
  return {select(a.factor < 0 && b.factor < 0, not_a_number, a.factor * b.factor), a.exponent + b.exponent};
}

/// The larger exponent is kept, so that far tails do not underflow.
inline plain_form plain_plus(plain_form a, plain_form b) {
  const auto is_zero = [](const plain_form& f) { return f.factor.value == 0 || f.exponent.value == -infinity; };
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  if (a.exponent.value < b.exponent.value) std::swap(a, b);
  return {a.factor + b.factor * exp(b.exponent - a.exponent), a.exponent};
}

template <std::move_constructible Density>
struct plain_node {
  std::vector<observable> over;
  double total = 1;
  Density density;
};

template <std::move_constructible Density>
plain_node<Density> plain_node_of(std::vector<observable> over, double total, Density density) {
  return {std::move(over), total, std::move(density)};
}

/// A leaf of the typed tree.
template <composable S>
auto plain_tree(const S& shape, plain_inputs& inputs) {
  static_assert(!composition<S>, "fusefit: plain_nll needs a typed tree, so write ff::shapes::gaussian{...} for "
                                 "ff::gaussian(...), and hold the model in auto");
  static_assert(!shape_struct<S> || has_closed_form<S>,
                "fusefit: plain_nll needs integrals in closed form, so give your shape a generic antiderivative()");
  if constexpr (shape_struct<S> && has_closed_form<S>) {
    const auto bind = [&]<shape_field... Arguments>(const observable& x, const Arguments&... arguments) {
      return plain_node_of({x}, 1, plain_shape<S, Arguments...>{shape, inputs, x, arguments...});
    };
    return std::apply(bind, shape.fields());
  } else {
    return plain_node_of({}, 1, [](std::size_t) { return plain_form{}; });
  }
}

template <composable Left, composable Right>
auto plain_tree(const product<Left, Right>& node, plain_inputs& inputs) {
  auto left = plain_tree(node.left, inputs);
  auto right = plain_tree(node.right, inputs);
  return plain_node_of(joined_apart(left.over, right.over), left.total * right.total,
                       [a = std::move(left.density), b = std::move(right.density)](std::size_t event) mutable {
                         return plain_times(a(event), b(event));
                       });
}

template <composable Child>
auto plain_tree(const species<Child>& node, plain_inputs& inputs) {
  auto child = plain_tree(node.child, inputs);
  const plain yield = inputs.values(node.yield)[0];
  return plain_node_of(
      child.over, yield.value * child.total,
      [yield, a = std::move(child.density)](std::size_t event) mutable { return yield * a(event); });
}

template <composable Left, composable Right>
auto plain_tree(const extended_sum<Left, Right>& node, plain_inputs& inputs) {
  auto left = plain_tree(node.left, inputs);
  auto right = plain_tree(node.right, inputs);
  return plain_node_of(left.over, left.total + right.total,
                       [a = std::move(left.density), b = std::move(right.density)](std::size_t event) mutable {
                         return plain_plus(a(event), b(event));
                       });
}

/// The children of a mixture are told the fraction that those before them have `left`.
template <composable Child>
auto plain_tree(const remainder_of<Child>& node, plain_inputs& inputs) {
  auto child = plain_tree(node.child, inputs);
  return plain_node_of(child.over, 1, [a = std::move(child.density)](std::size_t event, plain left) mutable {
    return left * a(event);
  });
}

template <composable Child, std::copy_constructible Rest>
auto plain_tree(const mixture<Child, Rest>& node, plain_inputs& inputs) {
  auto child = plain_tree(node.child, inputs);
  return plain_node_of(child.over, 1,
                       [fraction = inputs.values(node.fraction), a = std::move(child.density),
                        rest = plain_tree(node.rest, inputs).density](std::size_t event, plain left = 1.0) mutable {
                         return plain_plus(fraction[event] * a(event), rest(event, left - fraction[event]));
                       });
}

} // namespace fusefit::detail
