// Lowers declarations to the nodes of a model's tree: it normalises shapes, flattens sums and products, and refuses
// what is no density.
#pragma once

#include <fusefit/model/detail/shape_node.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Gives a parent what its child brings to it.
inline void inherit(model_node& parent, const model_node& child) {
  for (const observable& x : child.given) enrol_observable(parent.given, x);
  parent.may_be_negative |= child.may_be_negative;
  parent.has_sample |= child.has_sample;
}

/// What tells apart the samples that an observable may be normalised on; null for none.
inline const void* sample_identity(const model_node& node, const observable& x) {
  const model_node* const shape = sampled_shape_of(node, x);
  return shape != nullptr ? shape->sample->table.get() : nullptr;
}

/// A density on a sample is relative to the sample's own, so it cannot be added to one that is not.
inline void check_same_samples(const model_node& a, const model_node& b) {
  for (const observable& x : a.over)
    if (sample_identity(a, x) != sample_identity(b, x))
      throw model_error(concat(a.name, " and ", b.name, " are not normalised on the same sample in '", x.name(),
                               "', so they cannot be added: apply ff::normalised_on to their sum"));
}

inline model_node make_sum(std::string name, std::vector<expression> weights, std::vector<model_tree> children,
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
    if (sum.has_sample || child.has_sample) check_same_samples(*children.front(), child);
    for (const observable& x : observables_of({weights[i]})) {
      if (extended || has_name(sum.over, x))
        throw model_error(concat("the ", extended ? "yield" : "fraction", " of ", child.name,
                                 " cannot depend on observable '", x.name(), '\''));
      enrol_observable(sum.given, x);
    }
    inherit(sum, child);
    sum.may_be_negative |= constant_value(weights[i]).value_or(-1) < 0;
    if (extended) sum.total += weights[i] * child.total;
  }
  sum.children = std::move(children);
  sum.weights = std::move(weights);
  return sum;
}

/// Short, however many nodes there are and however deep they nest.
inline std::string names_of(const std::vector<model_tree>& nodes, std::string_view separator) {
  constexpr std::size_t longest = 120;
  std::string all = nodes.front()->name;
  if (all.size() > 2 * longest) return "...";
  for (std::size_t i = 1; i < nodes.size() && all.size() <= longest; ++i) all += concat(separator, nodes[i]->name);
  return all.size() <= longest ? all : concat(nodes.front()->name, separator, "...");
}

/// f1 a + f2 b + ... with the last fraction making up the rest.
inline model_tree make_mixture(std::vector<expression> fractions, const std::vector<model_tree>& children) {
  expression rest = 1.0;
  for (const expression& fraction : fractions) rest -= fraction;
  fractions.push_back(rest);
  return share(make_sum(concat("mix(", names_of(children, ", "), ')'), std::move(fractions), children, false));
}

inline model_tree make_extended(const expression& yield, const model_tree& child) {
  if (!child->extended || child->type != model_node::kind::sum)
    return share(make_sum(child->name, {yield}, {child}, true));
  std::vector<expression> weights = child->weights;
  for (expression& weight : weights) weight = yield * weight;
  model_node whole = make_sum(child->name, std::move(weights), child->children, true);
  whole.label = child->label;
  return share(std::move(whole));
}

/// The sum of extended models, unfinished: one more term then costs the same however many there are.
inline model_tree make_extended_sum(const std::vector<model_tree>& terms) {
  if (terms.empty()) throw model_error("ff::sum needs at least one term");
  model_node sum = make_sum(terms.front()->name, std::vector<expression>(terms.size(), 1.0), terms, true);
  sum.is_unfinished = true;
  return share(std::move(sum));
}

/// An unfinished sum as one flat list of species; any other node as it is.
inline model_tree finished(const model_tree& root) {
  if (!root->is_unfinished) return root;
  std::vector<expression> weights;
  std::vector<model_tree> species;
  for (std::vector waiting{root}; !waiting.empty();) {
    const model_tree term = std::move(waiting.back());
    waiting.pop_back();
    if (term->is_unfinished) {
      for (std::size_t i = term->children.size(); i-- > 0;) waiting.push_back(term->children[i]);
    } else if (term->type == model_node::kind::sum && term->label.empty()) {
      append(weights, term->weights);
      append<model_tree>(species, term->children);
    } else {
      weights.emplace_back(1.0);
      species.push_back(term);
    }
  }
  return share(make_sum(concat('(', names_of(species, " + "), ')'), std::move(weights), species, true));
}

inline model_tree make_labelled(const std::string& label, const model_tree& child) {
  model_node copy = *child;
  copy.label = label;
  return share(std::move(copy));
}

/// A product node over factors as they are; `given` lists only what no factor is a density in.
inline model_node plain_product(std::vector<model_tree> factors, bool share_observables) {
  model_node product{.type = model_node::kind::product, .name = names_of(factors, " * ")};
  for (const model_tree& factor : factors) {
    inherit(product, *factor);
    for (const observable& x : factor->over) {
      if (share_observables)
        enrol_observable(product.over, x);
      else
        product.over.push_back(x);
    }
    product.extended |= factor->extended;
    product.total *= factor->total;
  }
  for (const observable& x : std::exchange(product.given, {}))
    enrol_observable(has_name(product.over, x) ? product.over : product.given, x); // the ranges must agree
  product.children = std::move(factors);
  return product;
}

/// The sample of a joint shape: that of any factor, which must then have all the observables.
inline std::shared_ptr<const sample_points> sample_of_joint(const model_node& joint) {
  std::shared_ptr<const sample_points> sample;
  for (const model_tree& factor : joint.children)
    for (const observable& x : factor->over)
      if (const model_node* const shape = sampled_shape_of(*factor, x)) {
        if (sample && sample->table != shape->sample->table)
          throw model_error(concat("the factors of ", joint.name, " are normalised on different samples"));
        sample = shape->sample;
      }
  for (const observable& x : joint.over)
    if (sample && !contains(sample->names, x.name()))
      throw model_error(concat(joint.name, " has to be normalised as a whole, but its sample has no column for '",
                               x.name(), '\''));
  return sample;
}

/// A product with one coherent sum among its factors is a coherent sum too.
inline void inherit_amplitudes(model_node& joint) {
  std::vector<std::size_t> coherent;
  for (std::size_t i = 0; i < joint.children.size(); ++i)
    if (joint.children[i]->form_for) coherent.push_back(i);
  if (coherent.size() != 1) return;
  joint.form_for = [product = share(joint), i = coherent.front()](const expression& intensity) {
    model_node whole = *product;
    model_node sum = *whole.children[i];
    sum.form = sum.form_for(intensity);
    whole.children[i] = share(std::move(sum));
    return density_of(whole);
  };
  joint.amplitudes = joint.children[coherent.front()]->amplitudes;
}

/// Factors as one shape that is normalised as a whole.
inline model_tree joint_shape(const std::vector<model_tree>& factors) {
  model_node joint = plain_product(factors, true);
  const expression yield = std::exchange(joint.total, 1.0);
  const bool extended = std::exchange(joint.extended, false);
  joint.sample = sample_of_joint(joint);
  for (model_tree& factor : joint.children)
    if (factor->has_costly_norm() && !overlap(factor->given, joint.over)) factor = share(unnormalised(*factor));
  inherit_amplitudes(joint);
  joint.needs = needs_of(joint);
  joint.claims = claims_of(joint);
  joint.form = density_of(joint, joint.needs);
  for (const model_tree& factor : factors) {
    append(joint.arguments, arguments_of(*factor));
    joint.tolerance = std::max(joint.tolerance, factor->tolerance);
  }
  joint.type = model_node::kind::shape;
  joint.children.clear();
  const model_tree shape = normalised(std::move(joint));
  return extended ? make_extended(yield, shape) : shape;
}

/// Puts each factor after those whose observables it is conditional on.
inline std::vector<model_tree> in_causal_order(std::vector<model_tree> factors) {
  for (auto first = factors.begin(); first != factors.end(); ++first) {
    const auto has_to_wait = [&](const model_tree& factor) {
      for (auto other = first; other != factors.end() && !factor->given.empty(); ++other)
        if (overlap(factor->given, (*other)->over)) return true;
      return false;
    };
    auto ready = first;
    while (ready != factors.end() && has_to_wait(*ready)) ++ready;
    if (ready == factors.end())
      throw model_error(concat("the factors of ", names_of({first, factors.end()}, " * "),
                               " are conditional on each other, so their product is not a density"));
    for (; ready != first; --ready) ready->swap(*(ready - 1));
  }
  return factors;
}

inline std::vector<model_tree> factors_of(const model_tree& node) {
  if (node->type == model_node::kind::product) return node->children;
  return {node};
}

/// One more factor. It becomes one shape with those that it shares an observable with.
inline void add_factor(std::vector<model_tree>& factors, const model_tree& next) {
  std::vector<model_tree> sharing;
  for (model_tree& factor : std::exchange(factors, {}))
    (overlap(factor->over, next->over) ? sharing : factors).push_back(std::move(factor));
  sharing.push_back(next);
  factors.push_back(sharing.size() == 1 ? next : joint_shape(sharing));
}

/// The yield of a lone species goes outside the product.
inline model_tree make_product(model_tree left, model_tree right) {
  std::vector<expression> yields;
  for (model_tree* side : {&left, &right})
    for (; (*side)->extended && (*side)->weights.size() == 1; *side = model_tree{(*side)->children.front()})
      yields.push_back((*side)->weights.front());

  std::vector<model_tree> factors = factors_of(left);
  for (const model_tree& next : factors_of(right)) add_factor(factors, next);
  model_node product = factors.size() == 1 ? *factors.front() : plain_product(in_causal_order(factors), false);
  product.arguments = arguments_of(*left);
  append(product.arguments, arguments_of(*right));
  product.label = left->label.empty() ? right->label : left->label;

  model_tree whole = share(std::move(product));
  for (std::size_t i = yields.size(); i-- > 0;) whole = make_extended(yields[i], whole);
  return whole;
}

} // namespace fusefit::detail
