// Makes any built-in shape again from its name and its flat lists of observables, arguments and tables.
#pragma once

#include <fusefit/model/detail/declaration.hpp>
#include <fusefit/model/detail/states.hpp>
#include <fusefit/shapes/all.hpp>
#include <fusefit/shapes/detail/edges.hpp>
#include <fusefit/templates/interpolated_histogram.hpp>
#include <fusefit/templates/kernel_estimate.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

inline void demand_fields(const declaration& d, bool are_right) {
  if (!are_right)
    throw model_error(concat(d.name, " cannot be made of these ", d.over.size(), " observables, ",
                             d.arguments.size(), " arguments and ", d.tables.size(), " tables"));
}

/// The observable of a shape that has just one, and so many tables.
inline const observable& only_axis(const declaration& d, std::size_t tables = 0) {
  demand_fields(d, d.over.size() == 1 && d.tables.size() == tables);
  return d.over.front();
}

template <std::same_as<const expression&>... Arguments>
pdf made_by(pdf (*make)(const shapes::axis&, Arguments...), const declaration& d) {
  demand_fields(d, d.arguments.size() == sizeof...(Arguments));
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return make(only_axis(d), d.arguments[I]...);
  }(std::index_sequence_for<Arguments...>{});
}

template <auto Make>
  requires std::is_pointer_v<decltype(Make)>
pdf made_by(const declaration& d) {
  return made_by(Make, d);
}

inline category only_category(const declaration& d) {
  demand_fields(d, is_category(only_axis(d)));
  return category{known_leaf{d.over.front()}};
}

inline pdf made_efficiency(const declaration& d) {
  const category of = only_category(d);
  const state_info* const pass =
      d.arguments.size() == 2 ? find_state(of, constant_value(d.arguments[0]).value_or(not_a_number)) : nullptr;
  demand_fields(d, pass != nullptr);
  return efficiency(of, pass->label, d.arguments[1]);
}

/// A b_decay has these arguments first, and then three for each part of its resolution.
inline constexpr std::size_t rate_arguments = 7;

template <decay_sides Sides>
pdf made_decay(const declaration& d) {
  const std::vector<expression>& a = d.arguments;
  demand_fields(d, a.size() > rate_arguments && (a.size() - rate_arguments) % 3 == 0 && d.tables.empty());
  std::vector<resolution::part> parts;
  for (std::size_t i = rate_arguments; i < a.size(); i += 3) parts.push_back({a[i], a[i + 1], a[i + 2]});
  return b_decay(d.over, {a[0], a[1], a[2], a[3], a[4], a[5], a[6], Sides}, resolution{std::move(parts)});
}

/// Both kinds of grid have a table for each observable, and then one for the cells.
inline std::vector<binning> grid_of(const declaration& d) {
  demand_fields(d, d.tables.size() == d.over.size() + 1);
  std::vector<binning> axes;
  for (const observable& x : d.over) axes.emplace_back(x, d.tables[axes.size()]);
  return axes;
}

inline pdf made_interpolation(const declaration& d) {
  const double order = d.arguments.size() == 1 ? constant_value(d.arguments[0]).value_or(-1) : -1;
  demand_fields(d, order == 0 || order == 1 || order == 2);
  const std::vector<binning> axes = grid_of(d);
  return interpolated_histogram(axes, d.tables.back(), {.order = static_cast<int>(order)});
}

inline pdf made_estimate(const declaration& d) {
  double cells = 1;
  for (const auto& [x, breaks] : grid_of(d)) {
    demand_fields(d, breaks.size() > 1 && fault_of_edges(breaks, "break", x).empty());
    cells *= static_cast<double>(breaks.size() + 2);
  }
  demand_fields(d, cells == static_cast<double>(d.tables.back().size()) && std::ranges::min(d.tables.back()) > 0);
  return tabulated_estimate(d.over, {d.tables.begin(), d.tables.end() - 1}, d.tables.back());
}

inline pdf built_in(const declaration& d) {
  using maker = pdf (*)(const declaration&);
  using in = const declaration&;
  // clang-format off
  static const std::map<std::string, maker> makers{
      {"argus", made_by<&argus>},               {"beta_shape", made_by<&beta_shape>},
      {"breit_wigner", made_by<&breit_wigner>}, {"bifurcated_crystal_ball", made_by<&bifurcated_crystal_ball>},
      {"bukin", made_by<&bukin>},               {"bifurcated_gaussian", made_by<&bifurcated_gaussian>},
      {"cruijff", made_by<&cruijff>},           {"chi_square_shape", made_by<&chi_square_shape>},
      {"crystal_ball", made_by<&crystal_ball>}, {"double_crystal_ball", made_by<&double_crystal_ball>},
      {"decay", made_by<&decay>},               {"dstar_d0", made_by<&dstar_d0>},
      {"exponential", made_by<&exponential>},   {"gamma_shape", made_by<&gamma_shape>},
      {"gaussian", made_by<&gaussian>},         {"hypatia", made_by<&hypatia>},
      {"johnson_su", made_by<&johnson_su>},     {"landau", made_by<&landau>},
      {"log_normal", made_by<&log_normal>},     {"novosibirsk", made_by<&novosibirsk>},
      {"power_law", made_by<&power_law>},       {"student_t", made_by<&student_t>},
      {"uniform", made_by<&uniform>},           {"voigtian", made_by<&voigtian>},
      {"bernstein",  [](in s) { return bernstein(only_axis(s), s.arguments); }},
      {"chebyshev",  [](in s) { return chebyshev(only_axis(s), s.arguments); }},
      {"polynomial", [](in s) { return polynomial(only_axis(s), s.arguments); }},
      {"spline",     [](in s) { const observable& x = only_axis(s, 1); return spline(x, s.tables[0], s.arguments); }},
      {"state_fractions", [](in s) { return state_fractions(only_category(s), s.arguments); }},
      {"asymmetry",  [](in s) { demand_fields(s, s.arguments.size() == 1); return asymmetry(only_category(s), s.arguments[0]); }},
      {"efficiency", made_efficiency},
      {"b_decay", made_decay<decay_sides::positive>},
      {"negative_b_decay", made_decay<decay_sides::negative>},
      {"two_sided_b_decay", made_decay<decay_sides::both>},
      {"interpolated_histogram", made_interpolation},
      {"kernel_estimate", made_estimate}};
  // clang-format on
  const auto found = makers.find(d.name);
  if (found == makers.end()) throw model_error(concat("there is no built-in shape ", excerpt(d.name)));
  return found->second(d);
}

} // namespace fusefit::detail::hs3
