// What the plots of a fit to events and of a fit to a histogram share.
#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/plot/detail/error_bars.hpp>
#include <fusefit/plot/fit_plot.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The labels of a category's states, if there is room for them.
inline std::vector<tick> ticks_of_states(const observable& x) {
  constexpr std::size_t most = 10;
  std::vector<tick> ticks;
  if (is_category(x) && x.windows().size() <= most)
    for (const interval state : x.windows()) ticks.push_back({state.lo, xml_text(find_state(x, state.lo)->label)});
  return ticks;
}

inline std::string component_name(const model_node& sum, std::size_t i) {
  const model_node& term = *sum.children[i];
  if (!term.label.empty()) return term.label;
  return sum.extended && root_of(sum.weights[i]).code == op::parameter ? as_parameter(sum.weights[i]).name()
                                                                       : term.name;
}

struct component {
  std::string name;
  model_tree model;
  expression weight = 1.0;
};

/// The terms of the outermost sum, or else those of a coherent sum, each without its interference.
inline std::vector<component> all_components_of(const model_node& root) {
  std::vector<component> parts;
  if (root.weights.size() > 1) {
    for (std::size_t i = 0; i < root.weights.size(); ++i)
      parts.push_back({component_name(root, i), root.children[i], root.weights[i]});
    return parts;
  }
  const bool is_species = root.weights.size() == 1;
  const std::vector<model_tree> factors = factors_of(is_species ? root.children.front() : share(root));
  for (std::size_t i = 0; i < factors.size(); ++i)
    for (const named_amplitude& term : factors[i]->amplitudes) {
      std::vector<model_tree> alone = factors;
      alone[i] = with_intensity(*factors[i], term.intensity());
      parts.push_back(
          {term.name, share(plain_product(std::move(alone), false)), is_species ? root.weights.front() : 1.0});
    }
  return parts;
}

/// Those that give no blinded parameter away.
inline std::vector<component> components_of(const model_node& root) {
  std::vector<component> parts = all_components_of(root);
  std::erase_if(parts, [](const component& part) { return is_blinded({part.weight}) || is_blinded(*part.model); });
  return parts;
}

inline void add_step(std::vector<mark>& outline, interval bin, double height) {
  append(outline, {{.x = bin.lo, .y = height, .starts_piece = !outline.empty() && outline.back().x < bin.lo},
                   {bin.hi, height}});
}

/// A logarithmic axis ends a little below the least count, whatever the components fall to.
inline double log_floor(const std::vector<projected_bin>& bins) {
  double least = infinity;
  for (const projected_bin& bin : bins)
    if (bin.observed > 0) least = std::min(least, bin.observed);
  return std::isfinite(least) ? least / 5 : 0.1;
}

struct bin_axis {
  observable x;
  interval range;
  double width = 0; ///< that the heights refer to
  bool weighted = false;
  bool hides_model = false;
};

/// The data and their pulls. `scaled(mark, i)` brings what bin i holds to its height.
template <std::invocable<mark, std::size_t> Scale>
chart chart_of_bins(const std::vector<projected_bin>& bins, const bin_axis& along, const plot_options& options,
                    Scale scaled) {
  const observable& x = along.x;
  const std::string per_bin =
      is_category(x) ? "" : concat(" / ", significant(along.width, 3), x.unit().empty() ? "" : " ", x.unit());
  chart shown{.title = options.title,
              .x = {.label = with_unit(x.label(), x.unit()), .range = along.range, .ticks = ticks_of_states(x)},
              .y = {.label = (along.weighted ? "Weighted events" : "Events") + per_bin,
                    .logarithmic = options.log_y,
                    .from_zero = true,
                    .floor = log_floor(bins)}};
  series points{"Data", series::style::points};
  series expected{"Expected"};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    points.marks.push_back(scaled(data_mark(bins[i], along.weighted), i));
    expected.marks.push_back(scaled({bins[i].edges.middle(), bins[i].expected, bins[i].edges}, i));
  }
  shown.layers = {points};
  if (!along.hides_model) shown.undrawn = {expected};
  if (options.pulls) shown.pulls = pulls_below(points, pulls_of(bins, along.weighted));
  return shown;
}

} // namespace fusefit::detail
