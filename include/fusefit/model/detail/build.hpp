// Builds the nodes of a model's tree, normalises them, and refuses what cannot be normalised.
#pragma once

#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline model_tree share(model_node node) { return std::make_shared<const model_node>(std::move(node)); }

inline bool overlap(const std::vector<observable>& a, const std::vector<observable>& b) {
  return std::ranges::any_of(a, [&](const observable& x) { return has_name(b, x); });
}

/// The logarithm of a shape's closed-form integral over some windows.
inline expression log_integral_over(const model_node& shape, const windows& parts) {
  if (parts.size() == 1) return shape.log_integral(parts.front().lo, parts.front().hi);
  std::vector<factored> terms;
  for (const interval window : parts) {
    const expression part = shape.log_integral(window.lo, window.hi);
    terms.push_back({1.0, {select(equal(part, -infinity), -infinity, part)}}); // an empty one has no derivatives
  }
  return log_of_sum(terms);
}

/// Completes a shape with its normalisation.
inline model_tree normalised(model_node shape) {
  if (shape.log_integral) {
    shape.log_norm = log_integral_over(shape, shape.over.front().windows());
  } else {
    shape.log_norm = quadrature(shape.form, shape.over, {windows_of(shape.over), shape.tolerance}).logarithm();
  }
  for (const expression& scale : nodes_of({shape.log_norm}, op::survey)) {
    if (root_of(scale).has_observable)
      throw model_error(concat(shape.name, " is normalised by quadrature, so it cannot be conditional on ",
                               quoted_names(shape.given), ": write it with ff::shape and give its integral"));
    shape.needs.push_back(
        finite(scale, concat(shape.name, ": quadrature cannot reach a relative accuracy of ", shape.tolerance,
                             "; the shape is too rough, or is not finite everywhere in its range")));
  }
  if (!root_of(shape.log_norm).has_observable)
    shape.needs.push_back(
        finite(shape.log_norm, shape.name + ": its integral over the range is not a positive number"));
  for (const requirement& need : shape.needs)
    if (const auto value = constant_value(need.value); value && !need.allowed.contains(*value))
      throw model_error(need.complaint(*value));
  return share(std::move(shape));
}

inline model_tree make_sum(std::string name, std::vector<expression> weights, std::vector<model_tree> children,
                           bool extended) {
  model_node sum{
      .type = model_node::kind::sum, .name = std::move(name), .over = children.front()->over, .extended = extended};
  if (extended) sum.total = 0.0;
  for (std::size_t i = 0; i < children.size(); ++i) {
    const model_node& child = *children[i];
    const std::size_t count = sum.over.size();
    for (const observable& x : child.over) enrol_observable(sum.over, x);
    if (sum.over.size() != count || child.over.size() != count)
      throw model_error(concat("the terms of a sum need the same observables, but ", children.front()->name,
                               " has ", quoted_names(children.front()->over), " and ", child.name, " has ",
                               quoted_names(child.over),
                               ": multiply each term by a shape, such as ff::uniform, in those that it lacks"));
    for (const observable& x : observables_of({weights[i]})) {
      if (extended || has_name(sum.over, x))
        throw model_error(concat("the ", extended ? "yield" : "fraction", " of ", child.name,
                                 " cannot depend on observable '", x.name(), '\''));
      enrol_observable(sum.given, x);
    }
    sum.arguments.push_back(weights[i]);
    sum.inherit(child);
    sum.may_be_negative |= constant_value(weights[i]).value_or(-1) < 0;
    if (extended) sum.total += weights[i] * child.total;
  }
  sum.children = std::move(children);
  sum.weights = std::move(weights);
  return share(std::move(sum));
}

inline std::string names_of(const std::vector<model_tree>& nodes, std::string_view separator) {
  constexpr std::size_t longest = 120;
  const std::string all = join(nodes, separator, [](const model_tree& node) { return node->name; });
  return all.size() <= longest ? all : concat(nodes.front()->name, separator, "...");
}

/// f1 a + f2 b + ... with the last fraction making up the rest.
inline model_tree make_mixture(std::vector<expression> fractions, const std::vector<model_tree>& children) {
  expression rest = 1.0;
  for (const expression& fraction : fractions) rest -= fraction;
  fractions.push_back(rest);
  return make_sum(concat("mix(", names_of(children, ", "), ')'), std::move(fractions), children, false);
}

inline model_tree make_extended(const expression& yield, const model_tree& child) {
  if (!child->extended || child->type != model_node::kind::sum)
    return make_sum(child->name, {yield}, {child}, true);
  std::vector<expression> weights = child->weights;
  for (expression& weight : weights) weight = yield * weight;
  model_node whole = *make_sum(child->name, std::move(weights), child->children, true);
  whole.label = child->label;
  return share(std::move(whole));
}

/// The sum of extended models, as one flat list of species.
inline model_tree make_extended_sum(const std::vector<model_tree>& terms) {
  if (terms.empty()) throw model_error("ff::sum needs at least one term");
  std::vector<expression> weights;
  std::vector<model_tree> children;
  for (const model_tree& term : terms) {
    const bool flat = term->type == model_node::kind::sum && term->label.empty();
    append(weights, flat ? term->weights : std::vector<expression>{1.0});
    append(children, flat ? term->children : std::vector{term});
  }
  return make_sum(concat('(', names_of(children, " + "), ')'), std::move(weights), children, true);
}

/// A product node over factors as they are; `given` still lists what one factor takes from another.
inline model_node plain_product(std::vector<model_tree> factors) {
  model_node product{.type = model_node::kind::product, .name = names_of(factors, " * ")};
  for (const model_tree& factor : factors) {
    product.inherit(*factor);
    for (const observable& x : factor->over) enrol_observable(product.over, x);
    product.extended |= factor->extended;
    product.total *= factor->total;
  }
  std::erase_if(product.given, [&](const observable& x) {
    if (has_name(product.over, x)) enrol_observable(product.over, x); // the ranges must agree
    return has_name(product.over, x);
  });
  product.children = std::move(factors);
  return product;
}

/// Factors that share an observable, as one shape that is normalised as a whole.
inline model_tree joint_shape(const std::vector<model_tree>& factors) {
  model_node joint = plain_product(factors);
  const expression yield = std::exchange(joint.total, 1.0);
  const bool extended = std::exchange(joint.extended, false);
  joint.form = density_of(joint, joint.needs);
  for (const model_tree& factor : factors) joint.tolerance = std::max(joint.tolerance, factor->tolerance);
  joint.type = model_node::kind::shape;
  joint.children.clear();
  const model_tree shape = normalised(std::move(joint));
  return extended ? make_extended(yield, shape) : shape;
}

/// Puts each factor after those whose observables it is conditional on.
inline std::vector<model_tree> in_causal_order(std::vector<model_tree> waiting) {
  std::vector<model_tree> ordered;
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const model_tree& a) {
      return std::ranges::none_of(waiting, [&](const model_tree& b) { return overlap(a->given, b->over); });
    });
    if (ready == waiting.end())
      throw model_error(concat("the factors of ", names_of(waiting, " * "),
                               " are conditional on each other, so their product is not a density"));
    ordered.push_back(*ready);
    waiting.erase(ready);
  }
  return ordered;
}

inline model_tree make_product(const model_tree& left, const model_tree& right) {
  const auto is_species = [](const model_tree& node) { return node->extended && node->weights.size() == 1; };
  if (is_species(left)) return make_extended(left->weights[0], make_product(left->children[0], right));
  if (is_species(right)) return make_extended(right->weights[0], make_product(left, right->children[0]));

  const auto factors_of = [](const model_tree& node) {
    return node->type == model_node::kind::product ? node->children : std::vector{node};
  };
  std::vector<model_tree> factors = factors_of(left);
  for (const model_tree& next : factors_of(right)) {
    std::vector<model_tree> sharing;
    std::erase_if(factors, [&](const model_tree& factor) {
      if (overlap(factor->over, next->over)) sharing.push_back(factor);
      return overlap(factor->over, next->over);
    });
    sharing.push_back(next);
    factors.push_back(sharing.size() == 1 ? next : joint_shape(sharing));
  }
  model_node product = factors.size() == 1 ? *factors.front() : plain_product(in_causal_order(factors));
  product.arguments = left->arguments;
  append(product.arguments, right->arguments);
  product.label = left->label.empty() ? right->label : left->label;
  return share(std::move(product));
}

} // namespace fusefit::detail
