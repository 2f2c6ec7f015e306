// Lists of observables, which are told apart by their names.
#pragma once

#include <fusefit/math/detail/region.hpp>
#include <fusefit/model/detail/parameters.hpp>
#include <fusefit/model/observable.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

inline observable as_observable(const expression& leaf) { return observable{known_leaf{leaf}}; }

/// "[0, 1] and [2, 3]".
std::string range_text(const observable& x);

/// "x, y".
inline std::string names_in(const std::vector<observable>& list) {
  return join(list, ", ", [](const observable& x) { return x.name(); });
}

/// The complaint about a table, such as the "dataset", that `kept` its events in another range than a model has.
inline std::string ranges_differ(const observable& x, const observable& kept, const char* table) {
  return concat("observable '", x.name(), "' has the range ", range_text(x), " in the model, but ",
                range_text(kept), " in the ", table,
                ": use one observable for both, or cut the events with dataset::within");
}

/// "x = 1, y = 2".
std::string place_text(const std::vector<observable>& observables, std::span<const double> at);

std::vector<windows> windows_of(const std::vector<observable>& observables);

/// The n-th of a sequence of points that spread evenly over the windows, and avoid round numbers.
std::vector<double> probe_point(const std::vector<observable>& observables, std::size_t n);

/// The list's size, where the name is absent.
std::size_t index_of_name(const std::vector<observable>& list, const std::string& name);

inline bool has_name(const std::vector<observable>& list, const observable& x) {
  return index_of_name(list, x.name()) < list.size();
}

inline bool has_names(const std::vector<observable>& list, const std::vector<observable>& some) {
  for (const observable& x : some)
    if (!has_name(list, x)) return false;
  return true;
}

inline bool overlap(const std::vector<observable>& a, const std::vector<observable>& b) {
  for (const observable& x : a)
    if (has_name(b, x)) return true;
  return false;
}

/// Whether a window lies inside one of an observable's.
inline bool is_within(interval window, const observable& wider) {
  for (const interval& kept : wider.windows())
    if (kept.lo <= window.lo && window.hi <= kept.hi) return true;
  return false;
}

inline interval span_of(const observable& x) { return span_of(x.windows()); }

/// Adds `x` to the list if its name is new. Throws if one name has two ranges.
void enrol_observable(std::vector<observable>& list, const observable& x);

/// The observables of some expressions, in order of first appearance.
std::vector<observable> observables_of(const std::vector<expression>& formulas);

/// `e` with each node replaced for which `replacement` gives one. It looks below nodes whose `flag` is set.
expression rewritten(const expression& e, bool term::* flag,
                     const std::function<std::optional<expression>(const term&)>& replacement);

/// `e` with the i-th of `from` replaced by the i-th of `to`.
expression substitute(const expression& e, const std::vector<observable>& from, const std::vector<expression>& to);

} // namespace fusefit::detail
