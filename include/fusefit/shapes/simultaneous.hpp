// A model for each state of a category.
#pragma once

#include <fusefit/model/category.hpp>
#include <fusefit/model/compose.hpp>

#include <concepts>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// `simultaneous(run, {{"first", a}, {"second", b}})` describes each event by the model of its state. A likelihood
/// splits the dataset, and is the sum of those of the parts. Parameters that several models use are shared.
///
/// If the models have yields, the whole is a density in the category too. If none has, it is conditional on it.
/// Throws model_error unless each state has one model, and all are in the same observables.
any_model simultaneous(const category& by, const std::vector<std::pair<std::string, any_model>>& models);

/// The same from a function, which makes the model for a state's label.
template <std::invocable<const std::string&> Maker>
any_model simultaneous(const category& by, Maker model_for) {
  std::vector<std::pair<std::string, any_model>> models;
  for (const std::string& label : by.labels()) models.emplace_back(label, model_for(label));
  return simultaneous(by, models);
}

} // namespace fusefit
