#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/scan.hpp>
#include <fusefit/plot/detail/profile_chart.hpp>
#include <fusefit/plot/search_plots.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Marks a value that is not a number by a gap.
class broken_series {
public:
  broken_series(std::string name, series::style look, std::size_t colour = 0)
      : made_{std::move(name), look, colour} {}

  void add(double x, double y, interval along) {
    const bool is_missing = std::isnan(y + along.lo + along.hi);
    if (!is_missing) made_.marks.push_back({x, y, {x, x}, along, was_missing_});
    was_missing_ = is_missing;
  }

  void add(double x, const measurement& y) { add(x, y.value, {y.value - y.error, y.value + y.error}); }

  void add_to(chart& shown) && {
    if (!made_.marks.empty()) shown.layers.push_back(std::move(made_));
  }

private:
  series made_;
  bool was_missing_ = false;
};

/// An observed curve, over the expected one and its bands.
class banded_curve {
public:
  void add(double x, const measurement& observed, const expected_band& expected) {
    observed_.add(x, observed);
    median_.add(x, expected[2]);
    inner_.add(x, expected[2].value, {expected[1].value, expected[3].value});
    outer_.add(x, expected[2].value, {expected[0].value, expected[4].value});
  }

  void add_to(chart& shown) && {
    for (broken_series* const layer : {&observed_, &median_, &inner_, &outer_}) std::move(*layer).add_to(shown);
  }

private:
  broken_series observed_{"Observed", series::style::line};
  broken_series median_{"Expected", series::style::dashed};
  broken_series inner_{"Expected ±1σ", series::style::green_band};
  broken_series outer_{"Expected ±2σ", series::style::yellow_band};
};

inline interval span_of_curve(double first, double last) {
  if (!(first < last)) throw usage_error("a curve needs two different values to be plotted");
  return {first, last};
}

inline std::string titled(const std::string& title, const search_report& report) {
  return report.valid ? title : concat(title, title.empty() ? "" : " ", "(not valid)");
}

/// The share of the toys in each bin, as an outline. The last bin has those beyond it too.
inline series outline_of(const std::string& name, const std::vector<double>& toys, double end, std::size_t colour) {
  constexpr std::size_t bins = 50;
  std::vector<double> counts(bins);
  std::size_t failed = 0;
  for (const double toy : toys)
    if (std::isnan(toy))
      ++failed;
    else
      ++counts[static_cast<std::size_t>(std::min(toy / end * bins, bins - 1.0))];
  series outline{concat(name, ": ", toys.size(), " toys, ", failed, " failed"), series::style::line, colour};
  for (std::size_t i = 0; i < bins; ++i)
    for (const std::size_t edge : {i, i + 1})
      outline.marks.push_back(
          {end * static_cast<double>(edge) / bins, counts[i] / static_cast<double>(toys.size())});
  return outline;
}

} // namespace detail

FUSEFIT_INLINE figure plot(const cls_result& limit, const std::string& title) {
  using namespace detail;
  const interval range = limit.points.empty()
                             ? span_of_curve(0, 0)
                             : span_of_curve(limit.points.front().value, limit.points.back().value);
  const double alpha = 1 - limit.confidence;
  chart shown{titled(title, limit),
              {.label = limit.name, .range = range},
              {.label = "CLs", .logarithmic = true, .floor = alpha / 30}};
  shown.layers.push_back(guides_at({alpha}, range, concat(significant(100 * limit.confidence, 8), " % CL")));
  banded_curve curve;
  for (const cls_point& point : limit.points) curve.add(point.value, point.cls, point.expected);
  std::move(curve).add_to(shown);
  return figure{std::move(shown)};
}

FUSEFIT_INLINE figure plot(const limit_curve& limits, const std::string& title) {
  using namespace detail;
  chart shown{
      titled(title, limits),
      {.label = limits.mass_name, .range = span_of_curve(limits.masses.front(), limits.masses.back())},
      {.label = concat(significant(100 * limits.limits.front().confidence, 8), " % CL limit on ", limits.name),
       .from_zero = true}};
  banded_curve curve;
  for (std::size_t i = 0; i < limits.masses.size(); ++i)
    curve.add(limits.masses[i], limits.limits[i].observed, limits.limits[i].expected);
  std::move(curve).add_to(shown);
  return figure{std::move(shown)};
}

FUSEFIT_INLINE figure plot(const discovery_curve& scan, const std::string& title) {
  using namespace detail;
  const interval range = span_of_curve(scan.masses.front(), scan.masses.back());
  chart shown{titled(title, scan),
              {.label = scan.mass_name, .range = range},
              {.label = "Local p-value", .logarithmic = true}};
  broken_series observed{concat("Observed; global ", decimals(scan.global_significance, 1), "σ"),
                         series::style::line};
  broken_series expected{"Expected with a signal", series::style::dashed, 1};
  const auto tail_of = [](double sigmas) { return std::max(std::exp(log_normal_tail(sigmas)), 1e-300); };
  const bool has_signal =
      std::ranges::any_of(scan.local, [](const discovery_test& local) { return local.expected > 0.01; });
  double most = 2;
  for (std::size_t i = 0; i < scan.masses.size(); ++i) {
    const discovery_test& local = scan.local[i];
    observed.add(scan.masses[i], {local.p_value.value == 0 ? tail_of(local.significance) : local.p_value.value});
    if (has_signal) expected.add(scan.masses[i], {tail_of(local.expected)});
    most = std::max({most, local.significance, local.expected});
  }
  std::move(observed).add_to(shown);
  std::move(expected).add_to(shown);
  std::vector<double> levels;
  for (int sigmas = 1; sigmas < std::min(most + 1, 37.0); ++sigmas) levels.push_back(tail_of(sigmas));
  shown.layers.push_back(guides_at(levels, range, concat("1σ to ", levels.size(), "σ")));
  return figure{std::move(shown)};
}

FUSEFIT_INLINE figure plot(const hypothesis_test& test, const std::string& title) {
  using namespace detail;
  if (test.null_toys.empty())
    throw usage_error("the distribution of a statistic is plotted from toys: set search_options::toys");
  double end = 1;
  for (const std::vector<double>& statistics : {test.null_toys, test.alternative_toys, {test.statistic}})
    for (const double statistic : statistics) end = std::max(end, std::isfinite(statistic) ? 1.05 * statistic : 0);
  const double least = 0.5 / static_cast<double>(test.null_toys.size());
  chart shown{title,
              {.label = "Test statistic", .range = interval{0, end}},
              {.label = "Share of the toys", .logarithmic = true, .floor = least}};
  if (std::isfinite(test.statistic))
    shown.layers.push_back({"Observed", series::style::dashed, 0, {{test.statistic, least}, {test.statistic, 1}}});
  shown.layers.push_back(outline_of("Strength " + significant(test.value, 4), test.null_toys, end, 1));
  if (!test.alternative_toys.empty())
    shown.layers.push_back(outline_of("Alternative", test.alternative_toys, end, 2));
  return figure{std::move(shown)};
}

FUSEFIT_INLINE figure plot(const impact_table& table, const std::string& title) {
  using namespace detail;
  if (table.impacts.empty()) throw usage_error("the fit has no nuisance parameter to plot");
  chart shown{.title = title, .x = {.label = "Shift of " + table.name}};
  for (const impact& each : table.impacts) {
    ranked_row& row =
        shown.ranking.emplace_back(ranked_row{each.name + (each.valid ? "" : " (not valid)"), each.up, each.down});
    if (each.pull) row.pull = interval{each.pull->value - each.pull->error, each.pull->value + each.pull->error};
  }
  return figure{std::move(shown)};
}

FUSEFIT_INLINE figure plot(const profile_envelope& profiles, const std::string& title) {
  using namespace detail;
  if (profiles.scans.empty()) refuse_to_unblind(profiles.target);
  chart shown = profile_chart(profiles.envelope, "Envelope", 0, title);
  for (std::size_t k = 0; k < profiles.scans.size(); ++k) {
    series& own = shown.layers.emplace_back(series{
        concat("Alternative ", k, profiles.fits[k].valid() ? "" : " (not valid)"), series::style::dashed, k + 1});
    for (const scan_point& point : profiles.scans[k].points) own.marks.push_back({point.value, point.delta_nll});
  }
  std::ranges::rotate(shown.layers, shown.layers.end() - std::ssize(profiles.scans)); // they lie on the envelope
  shown.y.range = interval{0, 7 + 0.7 * static_cast<double>(profiles.scans.size())};
  return figure{std::move(shown)};
}

} // namespace fusefit
