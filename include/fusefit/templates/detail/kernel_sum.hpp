// Tabulates a sum of Gaussian kernels as the coefficients of cubic B-splines.
//
// Each event is spread over the B-splines around it, and the grid is blurred along each axis. Spreading an event
// and reading the spline each add a third of a cell squared to a kernel's variance, so the blur leaves that out.
// What remains is of the fourth order in a cell over the width.
//
// Kernels of different widths are interpolated between four *rungs* of a ladder of widths, and each rung has its
// own blur. A rung twice as wide is done on a grid half as fine, whose spline is exactly one of the finer grid too.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/templates/detail/grid_values.hpp>
#include <fusefit/templates/detail/sample_columns.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The kernels along one observable.
struct kernel_axis {
  interval range;
  double width = 0; ///< before an event's own factor
  bool mirrors_lower = false;
  bool mirrors_upper = false;
};

/// A Gaussian blur along one line of coefficients. Coefficient i belongs to the place i - 1, in cells.
class kernel_blur {
public:
  kernel_blur(const kernel_axis& axis, double factor, std::size_t cells)
      : axis_(axis), cells_(static_cast<std::ptrdiff_t>(cells)) {
    const auto count = static_cast<double>(cells);
    // Between two mirrors, a kernel four ranges wide is flat already.
    const double sigma = count * std::min(axis.width * factor / axis.range.width(), is_closed() ? 4 : 1e9);
    const double variance = sigma * sigma - 2.0 / 3;
    reach_ = static_cast<std::ptrdiff_t>(std::min(8 * sigma, is_closed() ? infinity : 2 * count + 2));
    for (std::ptrdiff_t k = -reach_; k <= reach_; ++k)
      taps_.push_back(count * std::exp(-0.5 * static_cast<double>(k * k) / variance) /
                      std::sqrt(2 * pi * variance));
  }

  void operator()(std::span<const double> line, std::span<double> result) const {
    const std::ptrdiff_t periods = is_closed() ? 1 + (reach_ + 2) / (2 * cells_) : 0;
    for (std::ptrdiff_t i = 0; i < std::ssize(line); ++i)
      for (std::ptrdiff_t period = -periods; period <= periods && line[i] != 0; ++period) {
        const std::ptrdiff_t shift = 2 * cells_ * period;
        add(line[i], i + shift, result);
        if (axis_.mirrors_lower || axis_.mirrors_upper)
          add(line[i], (axis_.mirrors_lower ? 2 : 2 * cells_ + 2) - i + shift, result);
      }
  }

private:
  [[nodiscard]] bool is_closed() const { return axis_.mirrors_lower && axis_.mirrors_upper; }

  void add(double amount, std::ptrdiff_t centre, std::span<double> result) const {
    const std::ptrdiff_t end = std::min(centre + reach_ + 1, std::ssize(result));
    for (std::ptrdiff_t j = std::max<std::ptrdiff_t>(centre - reach_, 0); j < end; ++j)
      result[j] += amount * taps_[j - centre + reach_];
  }

  kernel_axis axis_;
  std::ptrdiff_t cells_;
  std::ptrdiff_t reach_ = 0;
  std::vector<double> taps_;
};

class kernel_sum {
public:
  /// The sum for these `weights`, as a density on the unit box. Each event's widths are those of the axes times the
  /// exponential of its `log_factor`.
  kernel_sum(const std::string& name, std::vector<kernel_axis> axes, const sample_columns& sample,
             std::span<const double> weights, std::span<const double> log_factors)
      : axes_(std::move(axes)), sample_(&sample), weights_(weights), log_factors_(log_factors),
        fineness_(fineness_for[axes_.size() - 1]), least_(std::ranges::min(log_factors)) {
    for (std::size_t event = 0; event < weights.size(); ++event) {
      const auto rung = static_cast<std::size_t>(height_of(event));
      from_rung_.resize(std::max(from_rung_.size(), rung + 1));
      from_rung_[rung].push_back(event);
    }
    const std::size_t rungs = from_rung_.size() + 3;
    choose_cells(name, octave_of(rungs - 1));
    grid_ = grid_for(octave_of(rungs - 1));
    sum_ = grid_values::for_splines(grid_);
    for (std::size_t rung = rungs; rung-- > 0;) {
      allow_interruption();
      if (rung + 1 < rungs && octave_of(rung) != octave_of(rung + 1)) refine(grid_for(octave_of(rung)));
      add_rung(rung);
    }
  }

  [[nodiscard]] const std::vector<grid_axis>& grid() const { return grid_; }
  [[nodiscard]] grid_values& coefficients() { return sum_; }

  [[nodiscard]] double at_event(std::size_t event) const {
    double value = 0;
    for_splines_at(grid_, sample_->values, event,
                   [&](std::size_t place, double spline) { value += sum_.values[place] * spline; });
    return value;
  }

private:
  struct fineness {
    double cells_per_width;
    std::size_t rungs_per_octave;
  };

  /// For one, two and three observables.
  static constexpr std::array<fineness, most_grid_axes> fineness_for{{{12, 16}, {3, 8}, {1.5, 4}}};
  static constexpr std::size_t most_cells_along = std::size_t{1} << 20U;

  [[nodiscard]] double rung_step() const {
    return std::numbers::ln2 / static_cast<double>(fineness_.rungs_per_octave);
  }

  /// How many rungs wider than the narrowest kernel an event's is. The narrowest lies on rung 1.
  [[nodiscard]] double height_of(std::size_t event) const { return (log_factors_[event] - least_) / rung_step(); }

  [[nodiscard]] std::size_t octave_of(std::size_t rung) const {
    return rung == 0 ? 0 : (rung - 1) / fineness_.rungs_per_octave;
  }

  /// Rounds each axis's cells up, so that they can be halved once for each octave, or until few are left.
  void choose_cells(const std::string& name, std::size_t octaves) {
    std::vector<double> counts;
    double all = 1;
    for (const kernel_axis& axis : axes_) {
      const double needed = fineness_.cells_per_width * axis.range.width() / (axis.width * std::exp(least_));
      if (axis.range.width() / needed < 100 * epsilon * magnitude(axis.range).hi && needed <= most_cells_along)
        throw model_error(concat(name, ": its kernels are nearly as narrow as the rounding of numbers near ",
                                 axis.range.hi, ": subtract an offset from the observable"));
      int halvings = 0;
      while (std::cmp_less(halvings, octaves) && std::ldexp(needed, -halvings) >= 16) ++halvings;
      halvings_.push_back(static_cast<std::size_t>(halvings));
      all *= counts.emplace_back(std::ldexp(std::floor(std::ldexp(needed, -halvings)) + 1, halvings));
    }
    if (!(all <= most_grid_cells && std::ranges::max(counts) <= most_cells_along))
      throw model_error(concat(name, ": its narrowest kernel needs a table of ", join(counts, " x "),
                               " cells, but the limit is ", most_cells_along, " along an observable and ",
                               most_grid_cells, " in all: raise the scale, or narrow the sample's range"));
    for (const double count : counts) cells_.push_back(static_cast<std::size_t>(count));
  }

  [[nodiscard]] std::vector<grid_axis> grid_for(std::size_t octave) const {
    std::vector<grid_axis> grid;
    for (std::size_t a = 0; a < axes_.size(); ++a)
      grid.emplace_back(3, equal_edges(axes_[a].range, cells_[a] >> std::min(octave, halvings_[a])));
    return grid;
  }

  /// A cubic B-spline is the sum of five that are half as wide, with the weights 1, 4, 6, 4, 1 over 8.
  void refine(std::vector<grid_axis> finer) {
    for (std::size_t a = 0; a < finer.size(); ++a)
      if (finer[a].size() != grid_[a].size())
        sum_.change_lines(a, finer[a].size(), [](std::span<const double> line, std::span<double> result) {
          for (std::size_t j = 0; j < result.size(); ++j) {
            const std::size_t i = j / 2;
            result[j] = j % 2 == 0 ? (line[i] + line[i + 1]) / 2 : (line[i] + 6 * line[i + 1] + line[i + 2]) / 8;
          }
        });
    grid_ = std::move(finer);
  }

  /// Lagrange's weight of the k-th of four rungs, at the share `t` of the way from the second to the third.
  static double share_of(std::size_t k, double t) {
    double share = 1;
    for (std::size_t other = 0; other < 4; ++other)
      if (other != k)
        share *= (t + 1 - static_cast<double>(other)) / (static_cast<double>(k) - static_cast<double>(other));
    return share;
  }

  void add_rung(std::size_t rung) {
    grid_values part;
    for (std::size_t first = rung < 3 ? 0 : rung - 3; first <= rung && first < from_rung_.size(); ++first)
      for (const std::size_t event : from_rung_[first]) {
        const double amount =
            weights_[event] * share_of(rung - first, height_of(event) - static_cast<double>(first));
        if (amount == 0) continue;
        if (part.values.empty()) part = grid_values::for_splines(grid_);
        for_splines_at(grid_, sample_->values, event,
                       [&](std::size_t place, double spline) { part.values[place] += amount * spline; });
      }
    if (part.values.empty()) return;
    const double factor = std::exp(least_ + (static_cast<double>(rung) - 1) * rung_step());
    for (std::size_t a = axes_.size(); a-- > 0;)
      part.change_lines(a, grid_[a].size(), kernel_blur{axes_[a], factor, grid_[a].pieces()});
    for (std::size_t i = 0; i < part.values.size(); ++i) sum_.values[i] += part.values[i];
  }

  std::vector<kernel_axis> axes_;
  const sample_columns* sample_;
  std::span<const double> weights_;
  std::span<const double> log_factors_;
  fineness fineness_;
  double least_;                                    ///< of the logarithms of the factors
  std::vector<std::vector<std::size_t>> from_rung_; ///< the events whose four rungs start at each
  std::vector<std::size_t> cells_;                  ///< of the finest grid
  std::vector<std::size_t> halvings_;               ///< how often those may be halved
  std::vector<grid_axis> grid_;
  grid_values sum_;
};

} // namespace fusefit::detail
