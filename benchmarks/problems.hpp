// Describes one of the library's likelihoods for its rivals.
#pragma once

#include "rivals.hpp"
#include "tasks.hpp"
#include "timing.hpp"

#include <fusefit/model/detail/tree.hpp>

#include <string>
#include <utility>
#include <vector>

namespace bench {

/// Each argument is a parameter or a number, which becomes a fixed variable.
inline std::vector<std::size_t> places_of(const std::vector<ff::expression>& arguments, problem& into) {
  std::vector<std::size_t> places;
  for (const ff::expression& argument : arguments) {
    const auto value = ff::detail::constant_value(argument);
    const std::string name =
        value ? concat("constant_", into.variables.size()) : ff::detail::parameters_of({argument}).front().name();
    if (value) into.variables.push_back({name, *value});
    places.push_back(static_cast<std::size_t>(std::ranges::find(into.variables, name, &variable::name) -
                                              into.variables.begin()));
  }
  return places;
}

inline part describe(const ff::detail::model_node& node, problem& into) {
  using kind = ff::detail::model_node::kind;
  part made{node.type == kind::product ? "product" : node.name.substr(0, node.name.find('('))};
  std::vector<ff::expression> arguments = node.type == kind::shape ? node.arguments : node.weights;
  if (node.type == kind::sum) made.kind = node.extended ? "extended" : "mix";
  if (made.kind == "mix") arguments.pop_back();
  made.arguments = places_of(arguments, into);
  made.column = static_cast<std::size_t>(std::ranges::find(into.columns, node.over.front().name(), &column::name) -
                                         into.columns.begin());
  for (const auto& child : node.children) made.children.push_back(describe(*child, into));
  return made;
}

/// All but the model's tree.
inline problem describe_inputs(const ff::any_model& model, const ff::dataset& data) {
  problem made{};
  for (const bool fixed : {false, true})
    for (const ff::parameter& p : model.parameters())
      if (p.fixed() == fixed) made.variables.push_back({p.name(), p.value(), p.min(), p.max(), fixed});
  for (const ff::observable& x : data.observables())
    made.columns.push_back({x.name(), x.min(), x.max(), data[x], ff::detail::is_category(x),
                            ff::detail::has_name(model.tree()->given, x)});
  return made;
}

inline problem describe(const ff::any_model& model, const ff::dataset& data) {
  problem made = describe_inputs(model, data);
  made.model = describe(*model.tree(), made);
  return made;
}

inline std::string per_event(double seconds, std::size_t events) {
  return cell(1e9 * seconds / static_cast<double>(events));
}

void calls();
void plain();
void fits();
void starts();
void shapes();
void devices();
void one_core_each();
void sources();
void field();
void loaded();
void toys();
void limits();
void coverage();
void threads();
void builds();
void release();
void hard();
void large();
void growth();
void analyses();
void flavour();
void flavour_toys();

} // namespace bench
