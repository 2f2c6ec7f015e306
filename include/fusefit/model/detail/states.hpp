// The states of those observables that are categories.
#pragma once

#include <fusefit/model/detail/observables.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

/// Of one category, and of the combinations of those that are summed over together.
inline constexpr std::size_t most_states = 10'000;

/// All that were declared, whatever its windows. Empty for a continuous observable.
inline const std::vector<state_info>& states_of(const observable& x) { return x.root().observable->states; }

inline bool is_category(const observable& x) { return !states_of(x).empty(); }

/// Null if no state has this number.
inline const state_info* find_state(const observable& x, double value) {
  const auto found = std::ranges::lower_bound(states_of(x), value, {}, &state_info::value);
  return found != states_of(x).end() && found->value == value ? &*found : nullptr;
}

/// A category has no value but those of its states. One that it has been cut from is out of range, and no error.
inline bool can_hold(const observable& x, double value) {
  return !is_category(x) || find_state(x, value) != nullptr;
}

inline std::optional<double> value_of_label(const observable& x, std::string_view label) {
  const auto found = std::ranges::find(states_of(x), label, &state_info::label);
  return found != states_of(x).end() ? std::optional{found->value} : std::nullopt;
}

/// The end of a message about something `found` in place of a state.
inline std::string is_no_state(const std::string& found, const observable& x) {
  constexpr std::size_t shown = 12;
  const std::vector<state_info>& all = states_of(x);
  return concat(found, " is not a state of category '", x.name(), "', which has ",
                join(std::span{all}.first(std::min(shown, all.size())), ", ",
                     [](const state_info& s) { return concat('\'', s.label, "' = ", s.value); }),
                all.size() > shown ? " and more" : "");
}

/// Throws usage_error for an unknown label.
inline double value_of_state(const observable& x, const std::string& label) {
  if (const std::optional<double> value = value_of_label(x, label)) return *value;
  throw usage_error(is_no_state(concat('\'', label, '\''), x));
}

/// The categories among some observables, or else the others.
inline std::vector<observable> only_categories(std::vector<observable> list, bool wanted = true) {
  std::erase_if(list, [=](const observable& x) { return is_category(x) != wanted; });
  return list;
}

/// Each combination of the states of some categories.
inline std::vector<std::vector<expression>> combinations_of(const std::vector<observable>& categories) {
  std::size_t count = 1;
  for (const observable& x : categories)
    if ((count *= x.windows().size()) > most_states)
      throw model_error(concat("cannot sum over ", quoted_names(categories), " together: they have more than ",
                               most_states, " combinations of states"));
  std::vector<std::vector<expression>> all;
  for (const box& states : boxes_of(windows_of(categories))) {
    all.emplace_back();
    for (const interval state : states) all.back().emplace_back(state.lo);
  }
  return all;
}

} // namespace fusefit::detail
