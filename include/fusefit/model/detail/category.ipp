#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/category.hpp>
#include <fusefit/model/detail/observable.ipp>
#include <fusefit/model/detail/states.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Its declared range reaches half a unit beyond the states, as their bins in a plot do.
inline expression checked_category(std::string name, const std::vector<category::state>& states,
                                   observable_options options) {
  const auto refuse = [&](const auto&... why) { throw model_error(concat("category '", name, "': ", why...)); };
  if (states.empty() || states.size() > most_states)
    refuse("it needs from 1 to ", most_states, " states, but has ", states.size());
  std::vector<state_info> all;
  std::set<std::string> labels;
  for (const auto& [label, value] : states) {
    if (label.empty()) refuse("a state needs a label");
    if (!labels.insert(label).second) refuse("two states have the label '", label, '\'');
    all.push_back({label, static_cast<double>(value.value_or(static_cast<int>(all.size())))});
  }
  std::ranges::sort(all, {}, &state_info::value);
  windows points;
  for (const state_info& state : all) {
    if (!points.empty() && points.back().lo == state.value) refuse("two states have the number ", state.value);
    points.push_back({state.value, state.value});
  }
  for (const state_info& state : all)
    if (const std::optional<double> number = parse<double>(state.label);
        number && *number != state.value && std::ranges::binary_search(all, *number, {}, &state_info::value))
      refuse("the label '", state.label, "' is the number of another state, so give each state its number");
  const interval range{all.front().value - 0.5, all.back().value + 0.5};
  return checked_observable({std::move(name), range, std::move(points), std::move(options), std::move(all)});
}

} // namespace detail

FUSEFIT_INLINE category::category(std::string name, const std::vector<state>& states, observable_options options)
    : observable(detail::known_leaf{detail::checked_category(std::move(name), states, std::move(options))}) {}

FUSEFIT_INLINE condition category::is(const std::string& label) const {
  return equal(*this, detail::value_of_state(*this, label));
}

FUSEFIT_INLINE category category::only(const std::vector<std::string>& labels) const {
  std::vector<interval> points;
  for (const std::string& label : labels) {
    const double value = detail::value_of_state(*this, label);
    points.push_back({value, value});
  }
  return category{detail::known_leaf{within(std::move(points))}};
}

FUSEFIT_INLINE std::vector<std::string> category::labels() const {
  std::vector<std::string> kept;
  for (const interval point : windows()) kept.push_back(detail::find_state(*this, point.lo)->label);
  return kept;
}

} // namespace fusefit
