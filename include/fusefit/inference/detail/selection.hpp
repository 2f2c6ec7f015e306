// The events that a plot or a test looks at, and the part of a model that describes them.
#pragma once

#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/model/detail/marginal.hpp>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct selection {
  model_tree model;             ///< of a simultaneous one that is cut to one state, that state's
  dataset described;            ///< the events that pass the cuts on the model's conditions
  double scale = 1;             ///< from the model's integral to a number of those events
  std::vector<observable> cuts; ///< on the observables that the model is a density in
  expression test = 1.0;        ///< one more cut, where it is not 0

  selection(model_tree whole, const dataset& data, std::vector<observable> all_cuts,
            const std::optional<condition>& region = {})
      : model(std::move(whole)), described(data), cuts(std::move(all_cuts)) {
    check_ranges(*model, data);
    choose_state();
    const double before = described.sum_of_weights();
    std::vector<observable> on_conditions;
    for (const observable& cut : std::exchange(cuts, {}))
      (has_name(model->given, cut) ? on_conditions : cuts).push_back(cut);
    if (!on_conditions.empty()) described = described.within(on_conditions);
    check_cuts(*model, cuts);
    scale = !model->extended ? described.sum_of_weights()
                             : (on_conditions.empty() ? 1 : described.sum_of_weights() / before);
    if (region) test = checked_test(region->indicator());
  }

  /// Those of some events that pass all the cuts.
  [[nodiscard]] dataset passing(const dataset& events) const {
    const dataset inside = events.within(cuts);
    return constant_value(test) == 1 ? inside : inside.within(condition{truth_value{test}});
  }

private:
  void choose_state() {
    const std::optional<observable> splitter = model->splitter;
    if (!splitter || !has_name(cuts, *splitter)) return;
    const auto cut = cuts.begin() + static_cast<std::ptrdiff_t>(index_of_name(cuts, splitter->name()));
    if (cut->windows().size() != 1) return;
    described = described.within({*cut});
    model = model_tree{model->by_state[index_of(splitter->windows(), cut->windows().front())]};
    cuts.erase(cut);
  }

  [[nodiscard]] expression checked_test(const expression& indicator) const {
    if (const std::vector<parameter> found = parameters_of({indicator}); !found.empty())
      throw usage_error(
          concat("a cut cannot depend on a parameter, but has ", quoted_names(found), ": use a number"));
    for (const observable& x : observables_of({indicator}))
      if (!has_name(model->observables(), x))
        throw usage_error(concat("the cut depends on '", x.name(), "', which is not an observable of the model"));
    return indicator;
  }
};

} // namespace fusefit::detail
