#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/as_model.hpp>
#include <fusefit/model/detail/lowering.hpp>
#include <fusefit/shapes/simultaneous.hpp>

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// By rising state.
inline std::vector<built_model> models_of_states(const category& by,
                                                 const std::vector<std::pair<std::string, any_model>>& models) {
  const auto refuse = [&](const auto&... why) {
    throw model_error(concat("simultaneous(", by.name(), "): ", why...));
  };
  std::map<std::string, built_model> by_label;
  for (const auto& [label, model] : models) {
    if (!by.contains(value_of_state(by, label))) refuse("the category has been cut from state '", label, '\'');
    if (!by_label.try_emplace(label, built_model{model.declared(), model.tree()}).second)
      refuse("state '", label, "' has two models");
    if (model.extended() != models.front().second.extended())
      refuse("either all models have yields or none has, but those of '", models.front().first, "' and '", label,
             "' differ");
    if (has_name(model.tree()->over, by))
      refuse("the model of state '", label, "' is a density in the category itself");
  }
  std::vector<built_model> ordered;
  for (const std::string& label : by.labels()) {
    if (!by_label.contains(label))
      refuse("state '", label, "' has no model: give it one, or leave it out with category::only");
    ordered.push_back(by_label.at(label));
  }
  return ordered;
}

/// One density for all the events, which generators and plots read.
inline model_node sum_over_states(const category& by, const std::vector<built_model>& models) {
  const bool extended = models.front().lowered->extended;
  const std::string name = concat("simultaneous(", by.name(), ')');
  std::vector<expression> weights;
  std::vector<model_tree> terms;
  for (const std::string& label : by.labels()) {
    const expression is_in_state = by.is(label).indicator();
    model_tree term = models[terms.size()].lowered;
    if (extended) term = make_product(term, share({.name = label, .over = {by}, .form = {is_in_state}}));
    weights.push_back(extended ? 1.0 : is_in_state);
    terms.push_back(make_labelled(label, term));
  }
  return make_sum(name, std::move(weights), std::move(terms), extended);
}

} // namespace detail

FUSEFIT_INLINE any_model simultaneous(const category& by,
                                      const std::vector<std::pair<std::string, any_model>>& models) {
  using namespace detail;
  const std::vector<built_model> children = models_of_states(by, models);
  model_node whole = sum_over_states(by, children);
  whole.splitter = by;
  for (const built_model& child : children) whole.by_state.push_back(child.lowered);
  return as_model(build_function({.name = "simultaneous", .over = {by}}, children, share(std::move(whole))));
}

} // namespace fusefit
