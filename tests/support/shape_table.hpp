// The rows of tests/reference/shapes.csv and line_shapes.csv as models.
#pragma once

#include "support/reference_models.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace reference {

inline ff::pdf shape_named(const std::string& name, const ff::observable& x, const std::vector<ff::expression>& p) {
  if (name == "gaussian") return ff::gaussian(x, p[0], p[1]);
  if (name == "bifurcated_gaussian") return ff::bifurcated_gaussian(x, p[0], p[1], p[2]);
  if (name == "exponential") return ff::exponential(x, p[0]);
  if (name == "polynomial") return ff::polynomial(x, p);
  if (name == "chebyshev") return ff::chebyshev(x, p);
  if (name == "bernstein") return ff::bernstein(x, p);
  if (name == "argus") return ff::argus(x, p[0], p[1], p[2]);
  if (name == "crystal_ball") return ff::crystal_ball(x, p[0], p[1], p[2], p[3]);
  if (name == "double_crystal_ball") return ff::double_crystal_ball(x, p[0], p[1], p[2], p[3], p[4], p[5]);
  if (name == "breit_wigner") return ff::breit_wigner(x, p[0], p[1]);
  if (name == "voigtian") return ff::voigtian(x, p[0], p[1], p[2]);
  if (name == "johnson_su") return ff::johnson_su(x, p[0], p[1], p[2], p[3]);
  if (name == "power_law") return ff::power_law(x, p[0]);
  if (name == "landau") return ff::landau(x, p[0], p[1]);
  if (name == "log_normal") return ff::log_normal(x, p[0], p[1]);
  if (name == "gamma_shape") return ff::gamma_shape(x, p[0], p[1], p[2]);
  if (name == "chi_square_shape") return ff::chi_square_shape(x, p[0]);
  if (name == "beta_shape") return ff::beta_shape(x, p[0], p[1]);
  if (name == "student_t") return ff::student_t(x, p[0], p[1], p[2]);
  if (name == "novosibirsk") return ff::novosibirsk(x, p[0], p[1], p[2]);
  if (name == "bukin") return ff::bukin(x, p[0], p[1], p[2], p[3], p[4]);
  if (name == "cruijff") return ff::cruijff(x, p[0], p[1], p[2], p[3], p[4]);
  if (name == "hypatia") return ff::hypatia(x, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8]);
  if (name == "bifurcated_crystal_ball")
    return ff::bifurcated_crystal_ball(x, p[0], p[1], p[2], p[3], p[4], p[5], p[6]);
  if (name == "dstar_d0") return ff::dstar_d0(x, p[0], p[1], p[2], p[3]);
  throw ff::data_error("a table of shapes has an unknown shape: " + name);
}

/// A row of either. Its arguments are parameters, except for an Argus power of 0.5.
struct shape_case {
  ff::observable x;
  ff::pdf model;
  double at;
  double log_density;

  explicit shape_case(const std::vector<std::string>& row)
      : x("x", number(row[1]), number(row[2])), model(shape_named(row[0], x, arguments(row))), at(number(row[4])),
        log_density(number(row[5])) {}

  static std::vector<ff::expression> arguments(const std::vector<std::string>& row) {
    std::vector<ff::expression> list;
    for (const std::string& text : split(row[3], ' '))
      if (row[0] == "argus" && text == "0.5")
        list.emplace_back(0.5);
      else
        list.push_back(ff::parameter{"p" + std::to_string(list.size()), number(text)});
    return list;
  }
};

/// Chance exceeds this scaled_distance() once in a thousand times.
inline constexpr double rare_distance = 1.95;

/// The Kolmogorov-Smirnov distance times sqrt(n), with the distribution function from the trapezoidal rule.
inline double scaled_distance(const ff::pdf& model, const ff::observable& x, std::size_t count) {
  const ff::dataset drawn = ff::generate(model, {.events = count, .seed = 4});
  std::vector<double> sorted(drawn[x].begin(), drawn[x].end());
  std::ranges::sort(sorted);
  std::vector<double> grid = sorted;
  for (int i = 0; i <= 2000; ++i) grid.push_back(std::lerp(x.min(), x.max(), i / 2000.0));
  std::ranges::sort(grid);
  const std::vector<double> logs = ff::log_density(model, ff::dataset{{x, grid}});
  double below = 0;
  double worst = 0;
  for (std::size_t i = 1; i < grid.size(); ++i) {
    below += (grid[i] - grid[i - 1]) * (std::exp(logs[i]) + std::exp(logs[i - 1])) / 2;
    const auto seen = static_cast<double>(std::ranges::upper_bound(sorted, grid[i]) - sorted.begin());
    worst = std::max(worst, std::abs(below - seen / static_cast<double>(count)));
  }
  return worst * std::sqrt(static_cast<double>(count));
}

} // namespace reference
