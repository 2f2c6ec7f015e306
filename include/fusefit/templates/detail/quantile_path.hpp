// Pairs the quantiles of two densities: a path of steps, each of which takes the same probability from both.
//
// Lengths are shares of the range. Nothing is a difference of two cumulative sums, so both tails keep their digits.
#pragma once

#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <deque>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A piece of the range in which a density is nearly level.
struct mass_cell {
  double start = 0;
  double length = 0;
  double mass = 0;
};

/// Divides the span of a model's windows into cells, in rising order, whose masses add up to 1.
inline std::deque<mass_cell> mass_cells_of(const model_node& model, const std::string& subject) {
  constexpr std::size_t first_cells = 16'384;
  constexpr std::size_t most_cells = 400'000;
  const observable& x = model.over.front();
  const interval span = span_of(x);
  const event_function density{{density_of(model).value()}, parameter_point{{}, {}}, evaluation::careful};
  std::vector<mass_cell> done;
  std::vector<mass_cell> open;
  for (std::size_t i = 0; i < first_cells; ++i)
    open.push_back({static_cast<double>(i) / first_cells, 1.0 / first_cells});
  double total = 0;
  while (!open.empty()) {
    row_table rows{{x}, {{}}, 2 * open.size()};
    for (const mass_cell& cell : open)
      for (const double node : {0.25, 0.75})
        rows.columns[0].push_back(span.lo + span.width() * (cell.start + node * cell.length));
    const std::vector<double> values = std::move(density(rows, rows.size).front());
    const bool has_room = done.size() + rows.size <= most_cells;
    std::size_t row = 0;
    for (mass_cell cell : std::exchange(open, {})) {
      const auto [low, high] = std::minmax(values[row], values[row + 1]);
      if (!(low >= 0 && std::isfinite(values[row] + values[row + 1])))
        throw model_error(concat(subject, ": ", model.name, " is negative or not finite near ", x.name(), " = ",
                                 rows.columns[0][row]));
      row += 2;
      cell.mass = (low + high) / 2 * span.width() * cell.length;
      if (has_room && cell.mass > 1e-12 && cell.length > 1e-13 && high > 1.0005 * low) {
        open.push_back({cell.start, cell.length / 2});
        open.push_back({cell.start + cell.length / 2, cell.length / 2});
      } else {
        total += done.emplace_back(cell).mass;
      }
    }
  }
  if (!(total > 0.999))
    throw model_error(concat(subject, ": ", model.name, " has a peak that is too narrow for its range"));
  std::ranges::sort(done, {}, &mass_cell::start);
  for (mass_cell& cell : done) cell.mass /= total;
  return {done.begin(), done.end()};
}

/// Whether a density jumps by more than 1 % from one of its cells to the next, where it is not negligible.
inline bool has_jump(const std::deque<mass_cell>& cells) {
  return std::ranges::adjacent_find(cells, [](const mass_cell& a, const mass_cell& b) {
           const interval heights = hull({a.mass / a.length, b.mass / b.length});
           return heights.hi > 1.01 * heights.lo && heights.width() > 0.05;
         }) != cells.end();
}

/// How far a step goes in each of the two densities, and the probability that it takes.
struct quantile_step {
  std::array<double, 2> lengths{};
  double mass = 0;

  void add(double share, const quantile_step& other) {
    for (std::size_t k = 0; k < 2; ++k) lengths[k] += share * other.lengths[k];
    mass += share * other.mass;
  }
};

/// Takes half of the probability from the lower ends of both lists, or from their upper ends.
inline std::vector<quantile_step> take_half(std::array<std::deque<mass_cell>, 2>& cells, bool from_below) {
  std::vector<quantile_step> steps;
  const auto next = [&](std::size_t k) -> mass_cell& { return from_below ? cells[k].front() : cells[k].back(); };
  for (double left = 0.5; left > 0 && !cells[0].empty() && !cells[1].empty(); left -= steps.back().mass) {
    quantile_step& step = steps.emplace_back(quantile_step{.mass = std::min({left, next(0).mass, next(1).mass})});
    for (std::size_t k = 0; k < 2; ++k) {
      mass_cell& cell = next(k);
      const bool is_used_up = cell.mass == step.mass;
      step.lengths[k] = is_used_up ? cell.length : cell.length * (step.mass / cell.mass);
      cell.length -= step.lengths[k];
      cell.mass -= step.mass;
      if (is_used_up) from_below ? cells[k].pop_front() : cells[k].pop_back();
    }
  }
  return steps;
}

/// A step for each cell of either density.
inline std::vector<quantile_step> pair_quantiles(std::array<std::deque<mass_cell>, 2> cells) {
  std::vector<quantile_step> path = take_half(cells, true);
  const std::vector<quantile_step> upper = take_half(cells, false);
  quantile_step& gaps_at_median = path.emplace_back();
  for (std::size_t k = 0; k < 2; ++k)
    for (const mass_cell& cell : cells[k]) gaps_at_median.lengths[k] += cell.length;
  path.insert(path.end(), upper.rbegin(), upper.rend());
  return path;
}

/// The same path in `count` steps. Half of them are spread by length. The others go by the cube root of each
/// density, which serves a narrow peak and its tails.
inline std::vector<quantile_step> resampled(const std::vector<quantile_step>& path, std::size_t count) {
  std::vector<double> sizes(path.size());
  for (std::size_t k = 0; k < 2; ++k) {
    const auto root = [&](const quantile_step& step) {
      return std::cbrt(step.mass * step.lengths[k] * step.lengths[k]);
    };
    double total = 0;
    for (const quantile_step& step : path) total += root(step);
    for (std::size_t i = 0; i < path.size(); ++i)
      sizes[i] += (path[i].lengths[k] + root(path[i]) / total) * static_cast<double>(count) / 4;
  }
  std::vector<quantile_step> steps(count);
  std::size_t filling = 0;
  double room = 1;
  for (std::size_t i = 0; i < path.size(); ++i)
    for (double left = sizes[i]; left > 0;) {
      const double part = filling + 1 == count ? left : std::min(left, room);
      steps[filling].add(part / sizes[i], path[i]);
      left -= part;
      room -= part;
      if (room <= 0 && filling + 1 < count) {
        ++filling;
        room = 1;
      }
    }
  return steps;
}

} // namespace fusefit::detail
