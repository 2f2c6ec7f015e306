#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/plot/detail/error_band.hpp>
#include <fusefit/plot/detail/error_bars.hpp>
#include <fusefit/plot/share_plots.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Of the events in a category's `counted` states, those that are in the `wanted` ones, bin by bin.
class binned_share {
public:
  /// Sums over a bin's events. Each has a weight w, is wanted or not, and has the model's chance p of being so.
  struct bin {
    double weights = 0;
    double squares = 0;        ///< Σ w²
    double wanted = 0;         ///< Σ w over the wanted
    double wanted_squares = 0; ///< Σ w² over the wanted
    double expected = 0;       ///< Σ w p
    double variance = 0;       ///< Σ w² p (1 - p)
  };

  binned_share(const model_node& model, const dataset& data, const observable& x, const observable& wanted,
               const observable& counted, const share_options& options)
      : wanted_(wanted),
        edges_(projection::edges_of(options.period > 0 ? interval{0, options.period} : span_of(x), options.bins)),
        events_(data.within(options.cuts).within({x}).within({counted})) {
    const expression whole = summed_over(density_of(model), {counted}).logarithm();
    const factored part = summed_over(density_of(model), {wanted});
    chance_ = part.factor * exp(part.exponent() - whole);
    for (const double value : events_[x])
      places_.push_back(find_bin(
          edges_, options.period > 0 ? value - options.period * std::floor(value / options.period) : value));
  }

  [[nodiscard]] interval range() const { return {edges_.front(), edges_.back()}; }
  [[nodiscard]] interval edges(std::size_t i) const { return {edges_[i], edges_[i + 1]}; }

  [[nodiscard]] std::vector<bin> at(const parameter_point& point) const {
    const std::vector<double> chances =
        event_function{{chance_}, point, evaluation::careful}(events_, events_.size()).front();
    const std::span<const double> states = events_[wanted_];
    std::vector<bin> bins(edges_.size() - 1);
    for (std::size_t event = 0; event < events_.size(); ++event) {
      const double w = events_.weighted() ? events_.weights()[event] : 1;
      const double p = chances[event];
      if (w == 0) continue;
      if (!std::isfinite(p))
        throw model_error(
            concat("the model has no density for some events, whatever their '", wanted_.name(), '\''));
      const double hit = wanted_.contains(states[event]) ? w : 0;
      bin& sum = bins[places_[event]];
      sum = {sum.weights + w,      sum.squares + w * w,
             sum.wanted + hit,     sum.wanted_squares + hit * w,
             sum.expected + w * p, sum.variance + w * w * p * (1 - p)};
    }
    return bins;
  }

private:
  observable wanted_;
  std::vector<double> edges_;
  dataset events_;
  expression chance_;
  std::vector<std::size_t> places_; ///< the bin of each event
};

/// Wilson's interval of one error. With weights it takes the linear error, and the number of events they are worth.
inline interval share_interval(const binned_share::bin& bin) {
  const double share = bin.wanted / bin.weights;
  const double n = bin.weights * bin.weights / bin.squares;
  const double variance = (bin.wanted_squares * (1 - 2 * share) + bin.squares * share * share) / (n * bin.squares);
  const double centre = (n * share + 0.5) / (n + 1);
  const double half = std::sqrt(n * n * max(variance, 0.0) + 0.25) / (n + 1);
  return hull({centre - half, share, centre + half});
}

/// What a plot calls a share, and the values that it shows for the shares 0 and 1.
struct share_scale {
  std::string label;
  interval ends;

  double operator()(double share) const { return std::lerp(ends.lo, ends.hi, share); }
};

inline figure plot_share(const any_model& model, const fit_result& result, const observable& x,
                         const binned_share& shares, const share_scale& y, const share_options& options) {
  const parameter_point fitted{model.parameters(), result.settings(model.parameters())};
  // A bin whose weights do not have a positive sum has no share.
  const auto curve_of = [&](const std::vector<binned_share::bin>& bins) {
    std::vector<mark> marks;
    for (std::size_t i = 0; i < bins.size(); ++i)
      if (bins[i].weights > 0)
        marks.push_back({shares.edges(i).middle(), y(bins[i].expected / bins[i].weights), shares.edges(i)});
    return marks;
  };
  const std::vector<binned_share::bin> bins = shares.at(fitted);
  const series fit{"Fit", series::style::line, 1, curve_of(bins)};
  if (fit.marks.empty()) throw data_error("there are no events to plot");

  series points{"Data", series::style::points};
  std::vector<double> pulls;
  for (const binned_share::bin& bin : bins) {
    if (!(bin.weights > 0)) continue;
    const mark& place = fit.marks[pulls.size()];
    const interval error = share_interval(bin);
    points.marks.push_back({place.x, y(bin.wanted / bin.weights), place.across, {y(error.lo), y(error.hi)}});
    pulls.push_back(residual{bin.wanted - bin.expected, bin.variance}.pull());
  }
  const std::string folding = options.period > 0 ? " modulo " + significant(options.period, 4) : "";
  chart shown{.title = options.title,
              .x = {.label = with_unit(x.label() + folding, x.unit()), .range = shares.range()},
              .y = {.label = y.label},
              .layers = {points}};
  if (options.pulls) shown.pulls = pulls_below(points, pulls);
  if (is_blinded(*model.tree())) return figure{std::move(shown)};
  shown.layers.push_back(fit);
  if (options.band != 0)
    shown.layers.push_back(error_band(fit, options.band, fitted.parameters, result, [&](const setting& moved) {
      return curve_of(shares.at(fitted.with(moved)));
    }));
  return figure{std::move(shown)};
}

/// The model's own category of that name, cut as the options say.
inline observable category_to_plot(const any_model& model, const dataset& data, const observable& x,
                                   const category& named, const share_options& options) {
  const model_node& root = *model.tree();
  check_ranges(root, data);
  check_cuts(root, {named});
  if (is_category(x))
    throw usage_error(concat("a share is plotted along a continuous observable, not along '", x.name(), '\''));
  if (!(options.period >= 0 && std::isfinite(options.period)))
    throw usage_error(concat("the period must be 0 or a positive number, but is ", options.period));
  const std::vector<observable>& from = has_name(options.cuts, named) ? options.cuts : root.over;
  return from[index_of_name(from, named.name())];
}

/// Those states of a category whose numbers pass a test.
template <std::predicate<double> Test>
observable states_where(const observable& category, Test test) {
  windows kept = category.windows();
  std::erase_if(kept, [&](interval state) { return !test(state.lo); });
  return category.within(kept);
}

} // namespace detail

FUSEFIT_INLINE figure plot_efficiency(const any_model& model, const dataset& data, const fit_result& result,
                                      const observable& x, const category& passing, const share_options& options) {
  using namespace detail;
  const observable all = category_to_plot(model, data, x, passing, options);
  const observable wanted = states_where(all, [&](double state) { return passing.contains(state); });
  if (wanted == all)
    throw usage_error(
        concat("all states of '", all.name(), "' would pass: name those that do with category::only"));
  return plot_share(model, result, x, {*model.tree(), data, x, wanted, all, options}, {"Efficiency", {0, 1}},
                    options);
}

FUSEFIT_INLINE figure plot_asymmetry(const any_model& model, const dataset& data, const fit_result& result,
                                     const observable& x, const category& tag, const share_options& options) {
  using namespace detail;
  const observable shown = category_to_plot(model, data, x, tag, options);
  for (const double sign : {-1.0, 1.0})
    if (std::ranges::none_of(shown.windows(),
                             [&](interval state) { return sign * state.lo > 0 && tag.contains(state.lo); }))
      throw usage_error(concat("an asymmetry needs states of '", tag.name(), "' with numbers of both signs"));
  const observable all = states_where(shown, [&](double state) { return state != 0 && tag.contains(state); });
  const observable positive = states_where(all, [](double state) { return state > 0; });
  return plot_share(model, result, x, {*model.tree(), data, x, positive, all, options}, {"Asymmetry", {-1, 1}},
                    options);
}

} // namespace fusefit
