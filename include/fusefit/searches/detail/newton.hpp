// Newton's method for the fits of toys, which start next to their minima.
//
// Every pass gives the Hessian in all parameters. So the last pass of one fit is the first of the next, even for
// another strength, and the last short step needs no pass at all. Whatever is less plain is left to the minimiser.
#pragma once

#include <fusefit/likelihood/detail/call_at.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace fusefit::detail {

/// It keeps its memory from fit to fit.
class newton_walk {
public:
  /// The likelihood must outlive it, and be smooth. `row` is the strength's among its free parameters.
  newton_walk(const likelihood& like, std::size_t row)
      : like_(&like), row_(row), size_(like.parameters().size()), layout_{pass_kind::hessian, size_}, step_(size_),
        trial_(size_), factors_(triangle_size(size_)) {
    for (const parameter& p : like.parameters()) limits_.push_back({p.min(), p.max()});
  }

  /// For new data.
  void start_at(const std::vector<double>& x) {
    trial_ = x;
    is_lost_ = !move(infinity);
  }

  /// The least NLL with the strength in a range. Nothing if the way there is not plain, now or earlier.
  std::optional<double> descend(interval range) {
    constexpr int most_steps = 12;
    constexpr double short_step = 1e-3; // in errors squared: the parabola is then right to 1e-5
    limits_[row_] = range;
    for (int steps = 0; steps < most_steps && !is_lost_; ++steps) {
      const bool is_newton = solve(layout_.hessian());
      if (!is_newton && !solve(layout_.outer())) break;
      const double squares = curving();
      if (is_newton && !lands_ && squares < short_step && !frees_any())
        return results_.front() + rise() + squares / 2;
      is_lost_ = !take_step();
    }
    is_lost_ = true;
    return std::nullopt;
  }

  /// At the last minimum.
  [[nodiscard]] double strength() const { return x_[row_] + step_[row_]; }
  /// Whether the NLL falls there as the strength grows.
  [[nodiscard]] bool wants_more() const { return slope_after(row_) < 0; }

private:
  [[nodiscard]] double slope(std::size_t i) const { return results_[result_layout::gradient + i]; }
  [[nodiscard]] double entry(std::size_t i, std::size_t j) const {
    return results_[matrix_ + triangle_index(i, j)];
  }

  /// The slope at the end of the step, as the parabola has it.
  [[nodiscard]] double slope_after(std::size_t i) const {
    double sum = slope(i);
    for (std::size_t j = 0; j < size_; ++j) sum += entry(i, j) * step_[j];
    return sum;
  }

  /// The step's first-order change of the NLL, and twice its second-order one.
  [[nodiscard]] double rise() const {
    double sum = 0;
    for (std::size_t i = 0; i < size_; ++i) sum += slope(i) * step_[i];
    return sum;
  }

  [[nodiscard]] double curving() const {
    double sum = 0;
    for (std::size_t i = 0; i < size_; ++i) sum += (slope_after(i) - slope(i)) * step_[i];
    return sum;
  }

  /// Whether the step turns the slope of a parameter that has been kept on a limit.
  [[nodiscard]] bool frees_any() const {
    for (std::size_t i = 0; i < size_ && moving_.size() < size_; ++i)
      if (limits_[i].width() > 0 && is_pressed(i, slope(i)) && !is_pressed(i, slope_after(i))) return true;
    return false;
  }

  [[nodiscard]] bool is_pressed(std::size_t i, double by_slope) const {
    return x_[i] == (by_slope > 0 ? limits_[i].lo : limits_[i].hi);
  }

  /// Goes to the trial point, if its NLL is below `highest`.
  bool move(double highest) {
    return call_at(*like_, trial_, [&](likelihood_state& state) {
      const std::span<const double> found = state.evaluate(pass_kind::hessian, like_->settings().free);
      if (!(found.front() < highest) || !std::ranges::all_of(found, [](double r) { return std::isfinite(r); }))
        return false;
      results_.assign(found.begin(), found.end());
      x_ = trial_;
      return true;
    });
  }

  /// Shortens it until the NLL falls. A strength that is outside its range goes there whatever the NLL does.
  bool take_step() {
    const bool is_forced = !limits_[row_].contains(x_[row_]);
    for (const double share : {1.0, 0.5, 0.125}) {
      for (std::size_t i = 0; i < size_; ++i)
        trial_[i] = std::clamp(x_[i] + share * step_[i] * (1 + 4 * epsilon), limits_[i].lo, limits_[i].hi);
      if (move(is_forced ? infinity : results_.front())) return true;
    }
    return false;
  }

  void hold(std::size_t i, double at) {
    step_[i] = at - x_[i];
    lands_ = lands_ || step_[i] != 0;
    std::erase(moving_, i);
  }

  /// The step to the parabola's least value within the limits, for the matrix that starts at this result.
  bool solve(std::size_t matrix) {
    matrix_ = matrix;
    lands_ = false;
    moving_.resize(size_);
    for (std::size_t i = 0; i < size_; ++i) moving_[i] = i;
    for (std::size_t i = 0; i < size_; ++i)
      if (const interval limits = limits_[i]; limits.width() == 0 || is_pressed(i, slope(i)))
        hold(i, limits.width() == 0 ? limits.lo : x_[i]);
    const auto crosses = [&](std::size_t i) { return !limits_[i].contains(x_[i] + step_[i]); };
    for (;;) {
      if (!solve_moving()) return false;
      const auto first = std::ranges::find_if(moving_, crosses);
      if (first == moving_.end()) return true;
      hold(*first, step_[*first] + x_[*first] < limits_[*first].lo ? limits_[*first].lo : limits_[*first].hi);
    }
  }

  /// By Cholesky's method, in place. Eigen would allocate, which takes longer than all this.
  bool solve_moving() {
    const std::size_t count = moving_.size();
    const auto factor = [&](std::size_t i, std::size_t j) -> double& { return factors_[triangle_size(i) + j]; };
    for (const std::size_t i : moving_) step_[i] = 0;
    for (std::size_t i = 0; i < count; ++i) {
      trial_[i] = -slope_after(moving_[i]);
      for (std::size_t j = 0; j <= i; ++j) {
        double rest = entry(moving_[i], moving_[j]);
        for (std::size_t k = 0; k < j; ++k) rest -= factor(i, k) * factor(j, k);
        if (i == j && !(rest > 1e-10 * std::abs(entry(moving_[i], moving_[i])))) return false;
        factor(i, j) = i == j ? std::sqrt(rest) : rest / factor(j, j);
        trial_[i] = i == j ? trial_[i] / factor(i, i) : trial_[i] - factor(i, j) * trial_[j];
      }
    }
    for (std::size_t i = count; i-- > 0;) {
      for (std::size_t k = i + 1; k < count; ++k) trial_[i] -= factor(k, i) * step_[moving_[k]];
      step_[moving_[i]] = trial_[i] / factor(i, i);
    }
    return true;
  }

  const likelihood* like_;
  std::size_t row_;
  std::size_t size_;
  result_layout layout_;
  std::vector<interval> limits_;
  std::vector<double> x_;
  std::vector<double> results_; ///< of the pass at that point
  bool is_lost_ = true;

  // Of the latest step.
  std::size_t matrix_ = 0;
  std::vector<std::size_t> moving_;
  std::vector<double> step_;
  bool lands_ = false; ///< it moves some parameter onto a limit
  std::vector<double> trial_;
  std::vector<double> factors_;
};

} // namespace fusefit::detail
