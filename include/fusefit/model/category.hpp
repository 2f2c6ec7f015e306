#pragma once

#include <fusefit/model/observable.hpp>

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// An observable that has a few named states, such as a flavour tag or the period of a run. A formula sees the
/// state's number, and normalisation sums over the states.
class category : public observable {
public:
  /// A label, and the number that stands for it.
  struct state {
    std::string label;        ///< not empty
    std::optional<int> value; ///< if empty, its place in the list, from 0

    /// With a number, as in `{"B", 1}`.
    state(std::string text, int number) : label(std::move(text)), value(number) {}
    /// Numbered by its place.
    state(std::string text) : label(std::move(text)) {} // NOLINT(google-explicit-constructor)
    /// The same from a literal.
    state(const char* text) : label(text) {} // NOLINT(google-explicit-constructor)
  };

  /// `category{"tag", {{"Bbar", -1}, {"B", 1}}}`, or `category{"run", {"first", "second"}}`. Throws model_error
  /// unless it has from 1 to 10,000 states, whose labels and numbers all differ.
  category(std::string name, const std::vector<state>& states, observable_options options = {});

  /// @private
  explicit category(detail::known_leaf found) : observable(found) {}

  /// Whether an event is in this state, for `select` and for cuts. Throws usage_error for an unknown label.
  [[nodiscard]] condition is(const std::string& label) const;

  /// The same category, cut down to some of its states, as `within` cuts a range down.
  [[nodiscard]] category only(const std::vector<std::string>& labels) const;
  /// The same for a braced list.
  [[nodiscard]] category only(std::initializer_list<std::string> labels) const { return only(std::vector(labels)); }

  /// The labels of the states that it has not been cut from, by rising number.
  [[nodiscard]] std::vector<std::string> labels() const;
};

} // namespace fusefit
