// The convolution of a smooth signal with any kernel, as sums over a lattice.
//
// Between two lattice points the signal is taken as the polynomial through the 16 nearest. That is linear in the
// signal's values, so the kernel comes down to one weight for each point, and the result at each point is a dot
// product. The result is as smooth as the signal, and is interpolated likewise. Nothing is transformed, so a small
// value keeps its digits beside large ones.
#pragma once

#include <fusefit/detail/integrate/panel.hpp>
#include <fusefit/detail/math/pack.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Some functions at some points: an array for each, which is empty if the function is 0 everywhere.
using function_values = std::vector<std::vector<double>>;
using function_list = std::function<function_values(std::span<const double>)>;

/// Where parameters move a step or a kink of the kernel, the derivatives of ∫ kernel(r) f(r) dr have boundary
/// terms: Σ amount f(offset) + moment f'(offset). Each of the kernel's functions has its own.
struct boundary_terms {
  std::vector<double> offsets;
  function_values amounts, moments;
};

/// Interpolation in the middle cell of 16 lattice points, in a variable from -1/2 to 1/2.
struct stencil {
  static constexpr std::size_t size = 16;
  static constexpr std::size_t before = size / 2 - 1; ///< points below the cell
  using numbers = std::array<double, size>;

  /// The sum of some rows, each times its scale.
  [[gnu::always_inline]] static numbers combined(std::span<const double> scales, const numbers* rows) {
    std::array<pack, size / lanes> sums;
    sums.fill(pack(0.0));
    for (std::size_t i = 0; i < scales.size(); ++i)
      for (std::size_t k = 0; k < sums.size(); ++k)
        sums[k] = multiply_add(pack(scales[i]), load(&rows[i][k * lanes]), sums[k]);
    numbers sum; // NOLINT(*-member-init)
    for (std::size_t k = 0; k < sums.size(); ++k) store(&sum[k * lanes], sums[k]);
    return sum;
  }

  /// The weights of the points for a measure that has these moments.
  static numbers weights(const numbers& moments) {
    static const std::array<numbers, size> by_power = lagrange_polynomials();
    return combined(moments, by_power.data());
  }

  static numbers powers_of(double t, double scale = 1) {
    const double square = t * t;
    const double fourth = square * square;
    numbers powers{scale, scale * t, scale * square, scale * t * square};
    for (std::size_t k = 4; k < size; ++k) powers[k] = powers[k - 4] * fourth;
    return powers;
  }

private:
  static std::array<numbers, size> lagrange_polynomials() {
    const auto place = [](std::size_t j) { return static_cast<double>(j) - (before + 0.5); };
    std::array<numbers, size> by_power{};
    by_power.front().fill(1);
    for (std::size_t j = 0; j < size; ++j)
      for (std::size_t root = 0; root < size; ++root)
        for (std::size_t k = size; k-- > 0 && root != j;)
          by_power[k][j] =
              ((k == 0 ? 0 : by_power[k - 1][j]) - place(root) * by_power[k][j]) / (place(j) - place(root));
    return by_power;
  }
};

inline double dot(const double* a, const double* b, std::size_t count) {
  std::array<pack, 4> sums;
  sums.fill(pack(0.0));
  std::size_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes)
    for (std::size_t k = 0; k < 4; ++k)
      sums[k] = multiply_add(load(a + i + k * lanes), load(b + i + k * lanes), sums[k]);
  double sum = lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

class lattice_convolution {
public:
  /// Each result is a sum of convolutions: of one of the signal's functions with one of the kernel's.
  struct problem {
    function_list signal, kernel;
    std::vector<std::vector<std::array<std::size_t, 2>>> results;
    interval range;                ///< of the results
    std::span<const panel> panels; ///< that resolve the kernel, in rising order
    boundary_terms boundaries{};
  };

  /// The problem must outlive it.
  lattice_convolution(const problem& what, double step)
      : what_(&what), step_(step), last_offset_(what.panels.back().side.hi),
        weight_count_(cell_of(last_offset_ - what.panels.front().side.lo) + stencil::size),
        is_summed_(cell_of(what.range.width()) + stencil::size),
        sums_(what.results.size(), std::vector<double>(is_summed_.size())) {
    std::vector<double> places(is_summed_.size() + weight_count_);
    for (std::size_t i = 0; i < places.size(); ++i)
      places[i] = what.range.lo - last_offset_ + (static_cast<double>(i) - 2 * stencil::before) * step;
    first_place_ = places.front();
    signal_ = what.signal(places);
    least_ = 1e20 * negligible * without_negligible(signal_);
  }

  /// Writes each result at x.
  void at(double x, std::span<double> results) {
    if (weights_.empty()) weigh_kernel();
    const auto [cell, weights] = stencil_at(x - what_->range.lo);
    for (std::size_t i = cell; i < cell + stencil::size; ++i) sum_at(i);
    for (std::size_t k = 0; k < results.size(); ++k)
      results[k] = dot(weights.data(), &sums_[k][cell], stencil::size);
  }

  /// Whether a first result is far above what was left out as negligible.
  [[nodiscard]] bool resolves(double result) const { return result > least_; }

  /// Whether the lattice shows one of the signal's functions as it is at some other places, to a share of its size.
  [[nodiscard]] bool shows(std::size_t function, std::span<const double> places, std::span<const double> values,
                           double share) const {
    double size = 0;
    double miss = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto [cell, weights] = stencil_at(places[i] - first_place_);
      size = max(size, std::abs(values[i]));
      miss =
          max(std::abs(dot(weights.data(), &signal_[function][cell - stencil::before], stencil::size) - values[i]),
              miss);
    }
    return miss <= share * size;
  }

private:
  /// Products of smaller shares would be subnormal numbers, which are very slow.
  static constexpr double negligible = 1e-140;

  /// Sets negligible values to 0, and returns the size of the first function.
  static double without_negligible(function_values& functions) {
    double size = 0;
    for (std::vector<double>& values : std::views::reverse(functions)) {
      size = 0;
      for (const double value : values) size = max(size, std::abs(value));
      for (double& value : values) value = std::abs(value) < negligible * size ? 0 : value;
    }
    return size;
  }

  [[nodiscard]] std::size_t cell_of(double distance) const {
    return static_cast<std::size_t>(max(distance, 0.0) / step_);
  }

  [[nodiscard]] double variable_in(std::size_t cell, double distance) const {
    return distance / step_ - static_cast<double>(cell) - 0.5;
  }

  [[nodiscard]] std::pair<std::size_t, stencil::numbers> stencil_at(double distance) const {
    const std::size_t cell = cell_of(distance);
    return {cell, stencil::weights(stencil::powers_of(variable_in(cell, distance)))};
  }

  /// Points of a quadrature that lie in one cell. Cells count down from the last offset, as the signal's rise.
  struct run {
    std::size_t cell = 0;
    std::size_t end = 0;
  };

  /// Cuts the panels at the cells. A small part of a plain panel needs only half its points.
  std::vector<run> lay_out(std::vector<double>& offsets, std::vector<double>& weights) const {
    static const std::vector<quadrature_point> short_rule = gauss_legendre(panel::order / 2, 0, 1);
    std::vector<run> runs;
    for (const auto& [side, towards] : what_->panels)
      for (std::size_t cell = cell_of(last_offset_ - side.hi); cell <= cell_of(last_offset_ - side.lo); ++cell) {
        const double top = last_offset_ - static_cast<double>(cell) * step_;
        const interval part{max(side.lo, top - step_), min(side.hi, top)};
        if (!(part.width() > 0)) continue;
        if (towards == crowding::none && 4 * part.width() < side.width()) {
          for (const auto [t, weight] : short_rule) {
            offsets.push_back(part.lo + t * part.width());
            weights.push_back(weight * part.width());
          }
        } else {
          const bool is_at_end = towards == crowding::low ? part.lo == side.lo : part.hi == side.hi;
          offsets.resize(offsets.size() + panel::order);
          weights.resize(offsets.size());
          panel{part, is_at_end ? towards : crowding::none}.lay_out(&offsets.end()[-std::ptrdiff_t{panel::order}],
                                                                    &weights.end()[-std::ptrdiff_t{panel::order}]);
        }
        runs.push_back({cell, offsets.size()});
      }
    return runs;
  }

  void weigh_kernel() {
    std::vector<double> offsets;
    std::vector<double> weights;
    const std::vector<run> runs = lay_out(offsets, weights);
    const function_values kernel = what_->kernel(offsets);
    weights_.resize(kernel.size());
    std::array<stencil::numbers, panel::order> powers{};
    for (std::size_t first = 0; const auto [cell, end] : runs) {
      for (std::size_t i = first; i < end; ++i)
        powers[i - first] = stencil::powers_of(variable_in(cell, last_offset_ - offsets[i]), weights[i]);
      for (std::size_t f = 0; f < kernel.size(); ++f)
        if (!kernel[f].empty())
          add_weights(f, cell, stencil::combined({&kernel[f][first], end - first}, powers.data()));
      first = end;
    }
    weigh_boundaries();
    least_ *= without_negligible(weights_);
  }

  void weigh_boundaries() {
    const auto& [offsets, amounts, moments] = what_->boundaries;
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const std::size_t cell = cell_of(last_offset_ - offsets[i]);
      const stencil::numbers powers = stencil::powers_of(variable_in(cell, last_offset_ - offsets[i]));
      for (std::size_t f = 1; f < weights_.size(); ++f) {
        stencil::numbers sums{};
        for (std::size_t k = 0; k < stencil::size && !amounts[f].empty(); ++k) sums[k] = amounts[f][i] * powers[k];
        for (std::size_t k = 1; k < stencil::size && !moments[f].empty(); ++k)
          sums[k] -= moments[f][i] * static_cast<double>(k) * powers[k - 1] / step_;
        add_weights(f, cell, sums);
      }
    }
  }

  void add_weights(std::size_t function, std::size_t cell, const stencil::numbers& moments) {
    weights_[function].resize(weight_count_);
    for (std::size_t j = cell; const double weight : stencil::weights(moments)) weights_[function][j++] += weight;
  }

  /// Only the points that are asked for are summed.
  void sum_at(std::size_t point) {
    if (std::exchange(is_summed_[point], 1) != 0) return;
    for (std::size_t k = 0; k < sums_.size(); ++k)
      for (const auto [s, w] : what_->results[k])
        if (!signal_[s].empty() && !weights_[w].empty())
          sums_[k][point] += dot(&signal_[s][point], weights_[w].data(), weight_count_);
  }

  const problem* what_;
  double step_;
  double last_offset_;
  double first_place_ = 0;
  double least_ = 0;
  std::size_t weight_count_;
  std::vector<char> is_summed_;
  function_values sums_;
  function_values signal_;
  function_values weights_;
};

} // namespace fusefit::detail
