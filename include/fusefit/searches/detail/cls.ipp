#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/searches/cls.hpp>
#include <fusefit/searches/detail/toy_cls.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

inline measurement& limit_on(cls_result& found, std::size_t curve) {
  return curve == observed_curve ? found.observed : found.expected[curve];
}

inline const char* name_of_curve(std::size_t curve) {
  return std::array{"expected at -2 sigma", "expected at -1 sigma", "expected",
                    "expected at +1 sigma", "expected at +2 sigma", "observed"}[curve];
}

/// Those that were found.
inline std::vector<double> limits_in(const cls_result& found) {
  std::vector limits{found.observed.value};
  for (const measurement& limit : found.expected) limits.push_back(limit.value);
  std::erase_if(limits, [](double limit) { return std::isnan(limit); });
  return limits;
}

inline cls_result asymptotic_limits(analysis& search, bool with_curve) {
  const asymptotic_cls formulae{search};
  cls_result found;
  found.expected = formulae.expected();
  found.observed.value = search.strength().blinded() ? not_a_number : formulae.observed(found.expected);
  if (search.options().toys != 0) return found;
  search.warn_of_few_events();
  std::vector<double> values = search.options().values;
  std::ranges::sort(values);
  if (const std::vector<double> limits = limits_in(found); with_curve && values.empty() && !limits.empty()) {
    const auto [lo, hi] = search.range();
    for (int i = 0; i <= 30; ++i)
      values.push_back(std::lerp(lo, std::min(std::lerp(lo, std::ranges::max(limits), 1.2), hi), i / 30.0));
  }
  for (const double value : values) found.points.push_back(formulae.at(value));
  return found;
}

/// Where the toys are to start looking. Without an Asimov sample, that is where the data's statistic is 4.
inline std::vector<double> guesses_for(analysis& search) {
  try {
    if (std::vector<double> limits = limits_in(asymptotic_limits(search, false)); !limits.empty()) return limits;
  } catch (const model_error&) { // NOLINT(bugprone-empty-catch): toys need none, and report any fault of their own
  }
  const double guess =
      rise_to(2, [&](double value) { return search.observed().root_below(value); }, search.range(), 1);
  return {std::isnan(guess) ? std::min(search.range().lo + 1, search.range().hi) : guess};
}

inline cls_result toy_limits(analysis& search) {
  toy_cls toys{search};
  if (search.options().values.empty())
    toys.close_in(guesses_for(search));
  else
    toys.add(search.options().values);
  cls_result found;
  std::vector<std::string> rough;
  for (std::size_t curve = 0; curve <= observed_curve; ++curve) {
    limit_on(found, curve) = toys.limit(curve);
    if (toys.is_rough(curve)) rough.emplace_back(name_of_curve(curve));
  }
  // Noise can put two limits that are nearly equal out of order.
  if (std::ranges::none_of(found.expected, [](const measurement& limit) { return std::isnan(limit.value); }))
    std::ranges::sort(found.expected, {}, &measurement::value);
  if (!rough.empty())
    search.note("about ten toys or fewer decide these limits, so take more: " + join(rough, ", "));
  if (!std::isnan(found.observed.value) && toys.hits_at_limit() < 3)
    search.fail("too few toys are as far below the signal as the data are, so the observed limit may be much too "
                "low: take more");
  found.points = std::move(toys).points();
  return found;
}

inline cls_result limits_of(analysis& search, bool with_curve) {
  search.demand_no_signal_in_range();
  const search_options& options = search.options();
  for (const double value : options.values)
    if (!search.range().contains(value) || !std::isfinite(value))
      throw usage_error(concat("the strength to test, ", value, ", lies outside [", search.range().lo, ", ",
                               search.range().hi, ']'));
  cls_result found = options.toys == 0 ? asymptotic_limits(search, with_curve) : toy_limits(search);
  found.confidence = options.confidence;
  if (!std::isnan(found.observed.value)) {
    search.check(search.observed().held(found.observed.value));
    search.check_beyond(found.observed.value);
  }
  for (std::size_t curve = 0; curve < observed_curve + (search.strength().blinded() ? 0 : 1); ++curve) {
    if (!std::isnan(limit_on(found, curve).value)) continue;
    const std::string why =
        concat("no limit was found for '", name_of_curve(curve), "': CLs does not cross ",
               significant(1 - options.confidence, 3),
               options.toys != 0 ? " among the tested strengths, or the toys are too few to tell"
                                 : concat(" within the limits of '", search.strength().name(), '\''));
    if (curve == observed_curve || curve == median_place)
      search.fail(why);
    else
      search.note(why);
  }
  static_cast<search_report&>(found) = search.report();
  return found;
}

} // namespace detail

FUSEFIT_INLINE cls_result cls_limit(const alternatives& like, const parameter& strength,
                                    const search_options& options) {
  detail::analysis search{like, strength, options};
  return detail::limits_of(search, true);
}

FUSEFIT_INLINE limit_curve limit_scan(const alternatives& like, const parameter& strength, const parameter& mass,
                                      const std::vector<double>& masses, const search_options& options) {
  detail::check_masses(mass, masses);
  detail::analysis search{like, strength, options, mass};
  limit_curve curve;
  curve.mass_name = mass.name();
  curve.masses = masses;
  for (const double value : masses) {
    search.move_to({mass, value});
    detail::add_report(curve, curve.limits.emplace_back(detail::limits_of(search, false)), {mass, value});
  }
  return curve;
}

} // namespace fusefit
