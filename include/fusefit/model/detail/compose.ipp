#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/model/detail/antiderivative.hpp>
#include <fusefit/model/detail/printer.hpp>
#include <fusefit/model/detail/rework.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

[[gnu::noinline]] inline built_model keep_together(declaration declared, model_tree lowered) {
  return {std::make_shared<const declaration>(std::move(declared)), std::move(lowered)};
}

/// A declaration that is no shape, from what its children were lowered to.
inline model_tree lower(const declaration& declared, std::vector<model_tree> children) {
  using enum declaration::kind;
  if (declared.type == sum) return make_extended_sum(children);
  for (model_tree& child : children) child = finished(child);
  if (declared.type == product) return make_product(children[0], children[1]);
  if (declared.type == species) return make_extended(declared.arguments[0], children[0]);
  if (declared.type == mixture) return make_mixture(declared.arguments, children);
  if (declared.type == region) return make_restricted(declared.arguments[0], children[0]);
  if (declared.type == sampled) return make_sampled(declared.sample, declared.over, children[0]);
  if (declared.type == marginal) return make_marginal(declared.over, children[0]);
  return make_labelled(declared.name, children[0]);
}

FUSEFIT_INLINE built_model build_shape(declaration shape, shape_formulas formulas) {
  model_node node = shape_node(shape, shape.arguments);
  node.may_be_negative = formulas.may_be_negative;
  node.form = {formulas.density.factor, {formulas.density.exponent}};
  node.log_integral = std::move(formulas.log_integral);
  add_needs(node, formulas.needs);
  return keep_together(std::move(shape), normalised(std::move(node)));
}

FUSEFIT_INLINE built_model build_own_shape(declaration shape) {
  model_tree lowered = normalised(own_shape_node(shape, *shape.formula));
  return keep_together(std::move(shape), std::move(lowered));
}

FUSEFIT_INLINE built_model build_own_shape(declaration shape, const expression& antiderivative) {
  shape.formula->antiderivative = antiderivative;
  model_node node = own_shape_node(shape, *shape.formula);
  node.log_integral = [x = node.over, antiderivative](double lo, double hi) {
    const auto at = [&](double end) { return factored_form(substitute(antiderivative, x, {end})); };
    return log_of_sum({at(hi), -1.0 * at(lo)});
  };
  node.claims.push_back(antiderivative_claim(node, antiderivative));
  return keep_together(std::move(shape), normalised(std::move(node)));
}

FUSEFIT_INLINE built_model build(declaration::kind type, const std::vector<built_model>& children,
                                 std::vector<expression> arguments, std::string label) {
  return build({.type = type, .name = std::move(label), .arguments = std::move(arguments)}, children);
}

inline void adopt(declaration& declared, const std::vector<built_model>& children) {
  for (const built_model& child : children) {
    declared.children.push_back(child.declared);
    declared.parts += child.declared->parts;
  }
  if (declared.parts > most_model_parts)
    throw model_error(concat("a model can have at most ", most_model_parts,
                             " shapes, products, yields and sums, each counted as often as it is used"));
}

FUSEFIT_INLINE built_model build_function(declaration declared, const std::vector<built_model>& children,
                                          model_tree lowered) {
  declared.type = declaration::kind::function;
  adopt(declared, children);
  return keep_together(std::move(declared), std::move(lowered));
}

FUSEFIT_INLINE built_model build(declaration declared, const std::vector<built_model>& children) {
  adopt(declared, children);
  std::vector<model_tree> trees;
  trees.reserve(children.size());
  for (const built_model& child : children) trees.push_back(child.lowered);
  model_tree lowered = lower(declared, std::move(trees));
  return keep_together(std::move(declared), std::move(lowered));
}

} // namespace detail

FUSEFIT_INLINE any_model::any_model(const detail::built_model& built)
    : built_{built.declared, detail::finished(built.lowered)} {}

FUSEFIT_INLINE bool any_model::extended() const { return tree()->extended; }

FUSEFIT_INLINE std::vector<parameter> any_model::parameters() const {
  return detail::parameters_of(detail::arguments_of(*tree()));
}

FUSEFIT_INLINE std::vector<observable> any_model::observables() const { return tree()->observables(); }

FUSEFIT_INLINE std::string any_model::describe() const { return detail::model_printer{*declared()}.text(); }

} // namespace fusefit
