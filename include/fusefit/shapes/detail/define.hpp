// What a shape's file fills in.
#pragma once

#include <fusefit/model/compose.hpp>

#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The density before normalisation is `factor * exp(exponent)`.
struct shape_definition {
  std::string name{};
  std::vector<observable> over{};
  std::vector<expression> arguments{};
  std::vector<requirement> needs{};
  expression factor = 1.0;
  expression exponent = 0.0;
  integral_formula log_integral{}; ///< quadrature stands in where this is empty
  bool may_be_negative = false;
};

/// A shape's node, not yet normalised.
inline model_node shape_node(shape_definition definition) {
  model_node shape{.name = concat(definition.name, '(',
                                  join(definition.over, ", ", [](const observable& x) { return x.name(); }), ')'),
                   .over = std::move(definition.over),
                   .given = observables_of(definition.arguments),
                   .arguments = std::move(definition.arguments),
                   .needs = std::move(definition.needs),
                   .may_be_negative = definition.may_be_negative,
                   .form = {definition.factor, {definition.exponent}},
                   .log_integral = std::move(definition.log_integral)};
  if (overlap(shape.given, shape.over))
    throw model_error(shape.name + ": an argument depends on the shape's own observable");
  for (std::size_t i = 0; i < shape.over.size(); ++i)
    if (index_of_name(shape.over, shape.over[i].name()) != i)
      throw model_error(shape.name + ": an observable is listed twice");
  for (requirement& need : shape.needs) need.rule = concat(shape.name, ": ", need.rule);
  return shape;
}

inline pdf define(shape_definition definition) { return pdf{normalised(shape_node(std::move(definition)))}; }

} // namespace fusefit::detail
