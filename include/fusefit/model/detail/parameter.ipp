#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/name_index.hpp>
#include <fusefit/model/detail/parameters.hpp>

#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Empty if the parameter can have this value.
inline std::string objection_to(const parameter& p, double x) {
  if (std::isfinite(x) && x >= p.min() && x <= p.max()) return {};
  return concat("parameter '", p.name(), "': the value ", x,
                std::isfinite(x) ? concat(" is outside its limits [", p.min(), ", ", p.max(), ']')
                                 : " is not finite");
}

FUSEFIT_INLINE void check_value(const parameter& p, double value) {
  if (const std::string objection = objection_to(p, value); !objection.empty()) throw usage_error(objection);
}

FUSEFIT_INLINE std::vector<parameter> parameters_of(const std::vector<expression>& formulas) {
  std::vector<parameter> found;
  std::vector<std::string> names;
  for (const expression& leaf : nodes_of(formulas, op::parameter))
    names.push_back(found.emplace_back(as_parameter(leaf)).name());
  const name_index index{std::move(names)};
  for (std::size_t p = 0; p < found.size(); ++p)
    if (index.find(found[p].name()).place != p)
      throw model_error(concat("two different parameters are named '", found[p].name(),
                               "': rename one, or use the same parameter in both places"));
  return found;
}

FUSEFIT_INLINE std::size_t place_of(const std::vector<parameter>& parameters, const parameter& p) {
  if (const std::size_t place = index_of(parameters, p); place < parameters.size()) return place;
  bool namesake = false;
  for (const parameter& other : parameters) namesake |= other.name() == p.name();
  throw usage_error(concat("parameter '", p.name(), "' is not part of this model",
                           namesake ? ", which has another parameter of that name" : ""));
}

FUSEFIT_INLINE std::vector<double> values_of(const std::vector<parameter>& parameters,
                                             const std::vector<setting>& settings) {
  std::vector<double> values(parameters.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = parameters[i].value();
  for (const auto& [target, value] : settings) {
    check_value(target, value);
    values[place_of(parameters, target)] = value;
  }
  return values;
}

} // namespace detail

FUSEFIT_INLINE parameter::parameter(std::string name, double value, const parameter_options& options)
    : expression(detail::as_expression({.code = detail::op::parameter,
                                        .parameter = std::make_shared<const detail::parameter_info>(
                                            detail::parameter_info{std::move(name), value, options})})) {
  if (this->name().empty()) throw model_error("a parameter needs a name");
  if (!(min() <= max()))
    throw model_error(detail::concat("parameter '", this->name(), "': min ", min(), " is not below max ", max()));
  if (const std::string objection = detail::objection_to(*this, value); !objection.empty())
    throw model_error(objection);
}

} // namespace fusefit
