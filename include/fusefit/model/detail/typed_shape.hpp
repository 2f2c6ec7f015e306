// From a shape's struct to its declaration, by calling its formulas with expressions.
#pragma once

#include <fusefit/model/detail/declaration.hpp>
#include <fusefit/model/shape_struct.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit::detail {

template <shape_field F>
operand_type<expression, F> as_operand(const F& field) {
  if constexpr (list_field<F>)
    return {field.begin(), field.end()};
  else
    return field;
}

/// Adds the next of a struct's fields. The first `axes` of them are observables.
template <shape_field F>
void declare_field(declaration& shape, std::size_t axes, const F& field) {
  if constexpr (table_field<F>)
    shape.tables.push_back(field);
  else if constexpr (list_field<F>)
    append(shape.arguments, as_operand(field));
  else if (shape.over.size() < axes)
    shape.over.push_back(as_observable(field));
  else
    shape.arguments.push_back(field);
}

template <shape_struct S>
std::string name_of(const S& shape) {
  if constexpr (requires { std::string_view{shape.name}; })
    return std::string{shape.name};
  else
    return "shape";
}

template <built_in_shape S>
std::vector<requirement> requirements_of(const S& shape) {
  if constexpr (requires { shape.requirements(); })
    return shape.requirements();
  else
    return {};
}

template <class S>
concept can_go_negative = requires { requires S::may_be_negative; };

template <built_in_shape S, shape_field Axis, shape_field... Arguments>
shape_formulas formulas_of(const S& shape, const Axis& x, const Arguments&... arguments) {
  shape_formulas formulas{.needs = requirements_of(shape),
                          .density = shape.density(as_operand(x), as_operand(arguments)...),
                          .may_be_negative = can_go_negative<S>};
  if constexpr (has_log_integral<S>)
    formulas.log_integral = [shape](double lo, double hi) -> expression {
      const auto integral = [&](const Axis&, const Arguments&... own) {
        return shape.log_integral(lo, hi, own...);
      };
      return std::apply(integral, shape.fields());
    };
  return formulas;
}

template <shape_struct S, shape_field... Fields>
built_model build_struct(const S& shape, const Fields&... fields) {
  declaration declared{.name = name_of(shape)};
  (declare_field(declared, fields_of<S>::axes, fields), ...);
  if constexpr (built_in_shape<S>) {
    return build_shape(std::move(declared), formulas_of(shape, fields...));
  } else {
    declared.formula = own_formula{shape.density(as_operand(fields)...)};
    if constexpr (has_antiderivative<S, expression>)
      return build_own_shape(std::move(declared), shape.antiderivative(as_operand(fields)...));
    else
      return build_own_shape(std::move(declared));
  }
}

} // namespace fusefit::detail
