#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/math/functions.hpp>

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

struct parameter_options {
  double min = -detail::infinity; ///< the limits bind `fit`; `nll()` takes any value
  double max = detail::infinity;
  bool fixed = false;
};

/// A named number that a fit may vary. It is a handle: copies are the same parameter.
class parameter : public expression {
public:
  parameter(std::string name, double value, const parameter_options& options = {})
      : expression(detail::expression_access::wrap(
            {.code = detail::op::parameter,
             .attached = std::make_shared<const info>(info{std::move(name), value, options})})) {
    if (this->name().empty()) throw model_error("a parameter needs a name");
    if (!(min() <= max()))
      throw model_error(detail::concat("parameter '", this->name(), "': min ", min(), " is not below max ", max()));
    if (!admits(value)) throw model_error(objection_to(value));
  }

  [[nodiscard]] const std::string& name() const { return data().name; }
  /// The declared value. A fit never changes it.
  [[nodiscard]] double value() const { return data().value; }
  [[nodiscard]] double min() const { return data().options.min; }
  [[nodiscard]] double max() const { return data().options.max; }
  [[nodiscard]] bool fixed() const { return data().options.fixed || min() == max(); }

  friend bool operator==(const parameter& a, const parameter& b) { return &a.data() == &b.data(); }

private:
  friend struct detail::leaf_access;

  struct info {
    std::string name;
    double value;
    parameter_options options;
  };

  explicit parameter(const expression& leaf) : expression(leaf) {}
  [[nodiscard]] const info& data() const { return detail::root_of(*this).info<info>(); }
  [[nodiscard]] bool admits(double x) const { return std::isfinite(x) && x >= min() && x <= max(); }

  [[nodiscard]] std::string objection_to(double x) const {
    return detail::concat("parameter '", name(), "': the value ", x,
                          std::isfinite(x) ? detail::concat(" is outside its limits [", min(), ", ", max(), ']')
                                           : " is not finite");
  }
};

/// A value for a parameter, as in `{mean, 5.28}`.
struct setting {
  parameter target;
  double value = 0;
};

namespace detail {

/// Turns the leaves of an expression back into the handles that they were made from.
struct leaf_access {
  template <std::derived_from<expression> Handle>
  static Handle as(const expression& leaf) {
    return Handle{leaf};
  }

  static void check_value(const parameter& p, double value) {
    if (!p.admits(value)) throw usage_error(p.objection_to(value));
  }
};

/// The parameters of some expressions, in order of first appearance.
inline std::vector<parameter> parameters_of(const std::vector<expression>& formulas) {
  std::vector<parameter> found;
  std::vector<std::string> names;
  for (const expression& leaf : nodes_of(formulas, op::parameter)) {
    found.push_back(leaf_access::as<parameter>(leaf));
    if (enrol(names, found.back().name()) + 1 != found.size())
      throw model_error(concat("two different parameters are named '", found.back().name(),
                               "': rename one, or use the same parameter in both places"));
  }
  return found;
}

inline std::size_t place_of(const std::vector<parameter>& parameters, const parameter& p) {
  const std::size_t place = index_of(parameters, p);
  if (place < parameters.size()) return place;
  const bool namesake = std::ranges::find(parameters, p.name(), &parameter::name) != parameters.end();
  throw usage_error(concat("parameter '", p.name(), "' is not part of this model",
                           namesake ? ", which has another parameter of that name" : ""));
}

/// The declared values, except where a setting gives another.
inline std::vector<double> values_of(const std::vector<parameter>& parameters,
                                     const std::vector<setting>& settings = {}) {
  std::vector<double> values;
  values.reserve(parameters.size());
  for (const parameter& p : parameters) values.push_back(p.value());
  for (const auto& [target, value] : settings) {
    leaf_access::check_value(target, value);
    values[place_of(parameters, target)] = value;
  }
  return values;
}

} // namespace detail
} // namespace fusefit
