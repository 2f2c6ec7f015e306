#pragma once

#include <fusefit/math/functions.hpp>
#include <fusefit/math/interval.hpp>

#include <string>
#include <vector>

namespace fusefit {

/// How plots write an observable.
struct observable_options {
  std::string label{}; ///< the name, if empty
  std::string unit{};  ///< such as "GeV"
};

namespace detail {
/// One of the values that a category can have.
struct state_info {
  std::string label;
  double value = 0;
};
} // namespace detail

struct detail::observable_info {
  std::string name;
  interval range;
  std::vector<interval> windows;
  observable_options options;
  std::vector<state_info> states{}; ///< of a category, by rising value. Each of its windows is one such value.
};

/// A measured quantity and the closed range in which it is fitted. The name ties it to a dataset's column.
class observable : public expression {
public:
  /// Throws model_error for an empty name, or a range that is not finite and rising.
  observable(std::string name, double min, double max, observable_options options = {});

  /// @private
  explicit observable(detail::known_leaf found) : expression(found.leaf) {}

  /// The same observable, cut down to some windows of its range, such as two sidebands. They must not overlap.
  /// A category keeps the states whose values lie in them.
  [[nodiscard]] observable within(std::vector<interval> windows) const;

  /// That of its column in a dataset.
  [[nodiscard]] const std::string& name() const { return info().name; }
  /// What plots call it.
  [[nodiscard]] const std::string& label() const {
    return info().options.label.empty() ? name() : info().options.label;
  }
  /// What plots write after its label; may be empty.
  [[nodiscard]] const std::string& unit() const { return info().options.unit; }

  /// The lower end of the declared range, whatever the windows.
  [[nodiscard]] double min() const { return info().range.lo; }
  /// The upper end of the declared range, whatever the windows.
  [[nodiscard]] double max() const { return info().range.hi; }

  /// In rising order; the whole range unless `within` has cut it.
  [[nodiscard]] const std::vector<interval>& windows() const { return info().windows; }

  /// Whether a value lies in one of the windows, ends included.
  [[nodiscard]] bool contains(double x) const {
    for (const interval& window : windows())
      if (window.contains(x)) return true;
    return false;
  }

  /// Whether both have the same name and windows.
  friend bool operator==(const observable& a, const observable& b) {
    return a.name() == b.name() && a.windows() == b.windows();
  }

private:
  [[nodiscard]] const detail::observable_info& info() const { return *root().observable; }
};

} // namespace fusefit
