#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/model/detail/states.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

inline expression checked_observable(observable_info declared) {
  if (declared.name.empty()) throw model_error("an observable needs a name");
  const auto refuse = [&](interval range, const char* why) {
    throw model_error(concat("observable '", declared.name, "': [", range.lo, ", ", range.hi, "] ", why));
  };
  if (declared.windows.empty())
    refuse(declared.range, declared.states.empty() ? "needs at least one window" : "needs at least one state");
  double end_of_last = -infinity;
  for (const interval& window : declared.windows) {
    if (!declared.states.empty()) break;
    if (!(window.lo < window.hi && std::isfinite(window.width()))) refuse(window, "is not a finite, rising range");
    if (window.lo < declared.range.lo || window.hi > declared.range.hi)
      refuse(window, "reaches outside the declared range");
    if (window.lo < std::exchange(end_of_last, window.hi)) refuse(window, "overlaps another window");
  }
  return as_expression(
      {.code = op::observable, .observable = std::make_shared<const observable_info>(std::move(declared))});
}

FUSEFIT_INLINE std::string range_text(const observable& x) {
  const auto label = [&](interval point) { return find_state(x, point.lo)->label; };
  if (is_category(x)) return concat('{', join(x.windows(), ", ", label), '}');
  return join(x.windows(), " and ", [](interval w) { return concat('[', w.lo, ", ", w.hi, ']'); });
}

FUSEFIT_INLINE std::string place_text(const std::vector<observable>& observables, std::span<const double> at) {
  std::size_t i = 0;
  return join(observables, ", ", [&](const observable& x) { return concat(x.name(), " = ", at[i++]); });
}

FUSEFIT_INLINE std::vector<windows> windows_of(const std::vector<observable>& observables) {
  std::vector<windows> axes;
  axes.reserve(observables.size());
  for (const observable& x : observables) axes.push_back(x.windows());
  return axes;
}

FUSEFIT_INLINE std::vector<double> probe_point(const std::vector<observable>& observables, std::size_t n) {
  std::vector<double> point;
  for (const observable& x : observables) {
    const interval window = x.windows()[(is_category(x) ? scramble(n + point.size()) : n) % x.windows().size()];
    const double turns = 0.53 + static_cast<double>(n) * std::sqrt(2.1 + static_cast<double>(point.size()));
    point.push_back(std::lerp(window.lo, window.hi, turns - std::floor(turns)));
  }
  return point;
}

FUSEFIT_INLINE std::size_t index_of_name(const std::vector<observable>& list, const std::string& name) {
  std::size_t place = 0;
  while (place < list.size() && list[place].name() != name) ++place;
  return place;
}

FUSEFIT_INLINE void enrol_observable(std::vector<observable>& list, const observable& x) {
  const std::size_t place = index_of_name(list, x.name());
  if (place == list.size())
    list.push_back(x);
  else if (list[place] != x)
    throw model_error(concat("observable '", x.name(), "' is used with two ranges, ", range_text(list[place]),
                             " and ", range_text(x)));
}

FUSEFIT_INLINE std::vector<observable> observables_of(const std::vector<expression>& formulas) {
  std::vector<observable> found;
  for (const expression& leaf : nodes_of(formulas, op::observable)) enrol_observable(found, as_observable(leaf));
  return found;
}

FUSEFIT_INLINE expression rewritten(const expression& e, bool term::* flag,
                                    const std::function<std::optional<expression>(const term&)>& replacement) {
  term_list terms{flag};
  terms.add(e);
  std::vector<expression> results;
  for (const auto& [node, places] : terms) {
    const term& t = node.root();
    std::vector<expression> operands;
    bool changed = false;
    for (std::size_t i = 0; i < t.operands.size() && t.*flag; ++i)
      changed |= &operands.emplace_back(results[places[i]]).root() != &t.operands[i].root();
    if (std::optional<expression> replaced = replacement(t))
      results.push_back(*std::move(replaced));
    else
      results.push_back(changed ? record(t.code, std::move(operands), t.attached) : node);
  }
  return results.back();
}

FUSEFIT_INLINE expression substitute(const expression& e, const std::vector<observable>& from,
                                     const std::vector<expression>& to) {
  return rewritten(e, &term::has_observable, [&](const term& t) {
    const std::size_t which = t.code == op::observable ? index_of_name(from, t.observable->name) : from.size();
    return which < from.size() ? std::optional{to[which]} : std::nullopt;
  });
}

} // namespace detail

FUSEFIT_INLINE observable::observable(std::string name, double min, double max, observable_options options)
    : expression(detail::checked_observable({std::move(name), {min, max}, {{min, max}}, std::move(options)})) {}

FUSEFIT_INLINE observable observable::within(std::vector<interval> windows) const {
  if (detail::is_category(*this))
    for (const std::vector<interval> wanted = std::exchange(windows, {});
         const detail::state_info& state : info().states)
      if (std::ranges::any_of(wanted, [&](interval w) { return w.contains(state.value); }))
        windows.push_back({state.value, state.value});
  std::sort(windows.begin(), windows.end(), [](interval a, interval b) { return a.lo < b.lo; });
  return detail::as_observable(
      detail::checked_observable({name(), info().range, std::move(windows), info().options, info().states}));
}

} // namespace fusefit
