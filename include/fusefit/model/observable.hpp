#pragma once

#include <fusefit/math/detail/region.hpp>
#include <fusefit/model/parameter.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// How plots write an observable.
struct observable_options {
  std::string label{}; ///< the name, if empty
  std::string unit{};
};

/// A measured quantity and the closed range in which it is fitted. The name ties it to a dataset's column.
class observable : public expression {
public:
  observable(std::string name, double min, double max, observable_options options = {})
      : observable(info{std::move(name), {min, max}, {{min, max}}, std::move(options)}) {}

  /// The same observable, cut down to some windows of its range, such as two sidebands.
  [[nodiscard]] observable within(std::vector<interval> windows) const {
    std::ranges::sort(windows, {}, &interval::lo);
    return observable{info{name(), data().range, std::move(windows), data().options}};
  }

  [[nodiscard]] const std::string& name() const { return data().name; }
  [[nodiscard]] const std::string& label() const {
    return data().options.label.empty() ? name() : data().options.label;
  }
  [[nodiscard]] const std::string& unit() const { return data().options.unit; }
  /// The ends of the declared range, whatever the windows.
  [[nodiscard]] double min() const { return data().range.lo; }
  [[nodiscard]] double max() const { return data().range.hi; }
  /// In rising order; the whole range unless `within` has cut it.
  [[nodiscard]] const std::vector<interval>& windows() const { return data().windows; }

  [[nodiscard]] bool contains(double x) const {
    return std::ranges::any_of(windows(), [x](const interval& window) { return window.contains(x); });
  }

  friend bool operator==(const observable& a, const observable& b) {
    return a.name() == b.name() && a.windows() == b.windows();
  }

private:
  friend struct detail::leaf_access;

  struct info {
    std::string name;
    interval range;
    std::vector<interval> windows;
    observable_options options;
  };

  explicit observable(const expression& leaf) : expression(leaf) {}

  explicit observable(info declared)
      : expression(detail::expression_access::wrap(
            {.code = detail::op::observable, .attached = std::make_shared<const info>(std::move(declared))})) {
    if (name().empty()) throw model_error("an observable needs a name");
    const auto refuse = [&](interval range, const char* why) {
      throw model_error(detail::concat("observable '", name(), "': [", range.lo, ", ", range.hi, "] ", why));
    };
    if (windows().empty()) refuse(data().range, "needs at least one window");
    double end_of_last = -detail::infinity;
    for (const interval& window : windows()) {
      if (!(window.lo < window.hi && std::isfinite(window.width())))
        refuse(window, "is not a finite, rising range");
      if (window.lo < min() || window.hi > max()) refuse(window, "reaches outside the declared range");
      if (window.lo < std::exchange(end_of_last, window.hi)) refuse(window, "overlaps another window");
    }
  }

  [[nodiscard]] const info& data() const { return detail::root_of(*this).info<info>(); }
};

namespace detail {

inline std::string range_text(const observable& x) {
  return join(x.windows(), " and ", [](interval w) { return concat('[', w.lo, ", ", w.hi, ']'); });
}

inline std::string place_text(const std::vector<observable>& observables, std::span<const double> at) {
  std::size_t i = 0;
  return join(observables, ", ", [&](const observable& x) { return concat(x.name(), " = ", at[i++]); });
}

inline std::vector<windows> windows_of(const std::vector<observable>& observables) {
  std::vector<windows> axes;
  axes.reserve(observables.size());
  for (const observable& x : observables) axes.push_back(x.windows());
  return axes;
}

/// The n-th of a sequence of points that spread evenly over the windows, and avoid round numbers.
inline std::vector<double> probe_point(const std::vector<observable>& observables, std::size_t n) {
  std::vector<double> point;
  for (const observable& x : observables) {
    const interval window = x.windows()[n % x.windows().size()];
    const double turns = 0.53 + static_cast<double>(n) * std::sqrt(2.1 + static_cast<double>(point.size()));
    point.push_back(std::lerp(window.lo, window.hi, turns - std::floor(turns)));
  }
  return point;
}

inline std::size_t index_of_name(const std::vector<observable>& list, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(list, name, &observable::name) - list.begin());
}

inline bool has_name(const std::vector<observable>& list, const observable& x) {
  return index_of_name(list, x.name()) < list.size();
}

/// Adds `x` to the list if its name is new. One name cannot have two ranges.
inline void enrol_observable(std::vector<observable>& list, const observable& x) {
  const std::size_t place = index_of_name(list, x.name());
  if (place == list.size())
    list.push_back(x);
  else if (list[place] != x)
    throw model_error(concat("observable '", x.name(), "' is used with two ranges, ", range_text(list[place]),
                             " and ", range_text(x)));
}

inline std::vector<observable> observables_of(const std::vector<expression>& formulas) {
  std::vector<observable> found;
  for (const expression& leaf : nodes_of(formulas, op::observable))
    enrol_observable(found, leaf_access::as<observable>(leaf));
  return found;
}

/// `e` with the i-th of `from` replaced by the i-th of `to`.
inline expression substitute(const expression& e, const std::vector<observable>& from,
                             const std::vector<expression>& to) {
  return replace_leaves(e, [&](const expression& leaf) {
    if (root_of(leaf).code != op::observable) return leaf;
    const std::size_t place = index_of_name(from, leaf_access::as<observable>(leaf).name());
    return place < from.size() ? to[place] : leaf;
  });
}

/// The first argument of a shape: an observable, or else a compile error that says so.
struct shape_axis : observable {
  // NOLINTBEGIN(google-explicit-constructor)
  shape_axis(const observable& x) : observable(x) {}

  template <std::convertible_to<expression> Other>
    requires(!std::derived_from<Other, observable>)
  shape_axis(const Other& /*unused*/) : observable("", 0, 1) {
    static_assert(std::derived_from<Other, observable>,
                  "fusefit: the first argument of a shape must be an observable, not a parameter or a number");
  }
  // NOLINTEND(google-explicit-constructor)
};

} // namespace detail
} // namespace fusefit
