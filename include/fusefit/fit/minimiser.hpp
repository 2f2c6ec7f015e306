// Levenberg-Marquardt within limits.
//
// Far from the minimum the matrix is the scores' outer product, which is positive and cheap. Near the minimum, or
// once that has predicted a step badly, it is the exact Hessian, so the last pass also gives the errors.
#pragma once

#include <fusefit/fit/objective.hpp>
#include <fusefit/fit/subspace.hpp>
#include <fusefit/math/random.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The numbers that steer the minimiser. The one on the device is compiled with them too.
namespace steering {
inline constexpr double least_damping = 1e-10;
inline constexpr double first_damping = 1e-3; ///< after a step has failed without any
inline constexpr double most_damping = 1e14;
inline constexpr double least_gain = 1e-4;    ///< of a step's prediction, for it to be taken
inline constexpr double far_damping = 0.1;    ///< from the start, where the minimum is many errors away
inline constexpr double wary_approach = 0.25; ///< of the way to a limit, on the word of the outer product
inline constexpr double bold_approach = 0.9;  ///< and on that of the Hessian
inline constexpr double landing = 0.1;        ///< a step lands on a limit only from within this many errors of it
inline constexpr double rounding = 4e-15;     ///< of the NLL: a smaller change says nothing
} // namespace steering

/// Descents with unlike tactics fall into different traps.
struct tactics {
  double damping = steering::least_damping; ///< at the start
  double memory = 0.7; ///< the share of a parameter's curvature that its unit keeps from step to step
};

class descent {
public:
  descent(objective& nll, const fit_options& options, std::vector<double> start, tactics style)
      : nll_(nll), options_(options), start_(std::move(start)), curvatures_(start_.size()), memory_(style.memory),
        damping_(style.damping), first_pass_(nll.passes()) {}

  minimum run() {
    here_ = nll_(start_, pass_kind::outer);
    const fit_status status = here_.usable || find_possible_start() ? descend() : fit_status::impossible_start;
    if (here_.usable && !here_.exact && status != fit_status::cancelled) here_ = nll_(here_.x, pass_kind::hessian);
    if (status == fit_status::converged && is_newton_) polish();
    return {std::move(here_), status, distance_, nll_.passes()};
  }

  /// Whether it ended with a positive Hessian, and with a curvature for every parameter that could move.
  [[nodiscard]] bool ended_well() const { return is_newton_ && !has_flat_; }

private:
  [[nodiscard]] const parameter& declared(Eigen::Index p) const {
    return nll_.parameters()[static_cast<std::size_t>(p)];
  }
  [[nodiscard]] double position(Eigen::Index p) const { return here_.x[static_cast<std::size_t>(p)]; }

  /// Tries points further and further from the start: nearer to 0, inside the limits, and at random.
  bool find_possible_start() {
    random_stream random{0, 0};
    for (std::size_t attempt = 0; attempt < 200 && nll_.passes() < options_.max_passes; ++attempt) {
      const double reach = 0.01 * std::pow(1.04, static_cast<double>(attempt));
      std::vector<double> x = start_;
      for (std::size_t p = 0; p < x.size(); ++p) {
        const parameter& limits = nll_.parameters()[p];
        const double span = x[p] != 0 ? std::abs(x[p]) : std::min(1.0, limits.max() - limits.min());
        const double moved = attempt % 3 == 2 && random.uniform() < 0.5 ? x[p] / (1 + 10 * reach)
                                                                        : x[p] + span * reach * random.normal();
        x[p] = moved > limits.min() && moved < limits.max()
                   ? moved
                   : std::clamp(2 * x[p] - moved, limits.min(), limits.max());
      }
      if (!std::isfinite(nll_.value(x))) continue;
      if (local_model found = nll_(x, pass_kind::outer); found.usable) {
        here_ = std::move(found);
        return true;
      }
    }
    return false;
  }

  fit_status descend() {
    choose_model(0);
    if (distance_ > 20.0 * static_cast<double>(moving_.size()))
      damping_ = std::max(damping_, steering::far_damping);
    for (;; choose_model(memory_)) {
      if (distance_ < options_.tolerance) choose_model(0);
      if (options_.progress && !options_.progress({nll_.passes(), here_.nll, distance_, here_.x}))
        return fit_status::cancelled;
      const bool arrived = distance_ < std::max(options_.tolerance, steering::rounding * std::abs(here_.nll));
      if (arrived && here_.exact && (is_newton_ || !leave_saddle())) return fit_status::converged;
      if (nll_.passes() >= options_.max_passes) return fit_status::pass_limit;
      if (damping_ > steering::most_damping) return fit_status::stalled;
      if (!arrived)
        try_step();
      else if (!here_.exact)
        here_ = nll_(here_.x, pass_kind::hessian);
      if (!here_.usable) return fit_status::stalled;
    }
  }

  /// Picks the parameters that can move and a positive matrix for them, and estimates the distance to the minimum.
  /// With `memory`, a shape stays damped while its yield shrinks, and does not run away (Moré's scaling).
  void choose_model(double memory) {
    moving_ = {};
    has_flat_ = false;
    for (Eigen::Index p = 0; p < here_.gradient.size(); ++p) {
      const double slope = here_.gradient(p);
      const bool pinned =
          (position(p) <= declared(p).min() && slope > 0) || (position(p) >= declared(p).max() && slope < 0);
      double curvature = std::max(std::abs(here_.outer(p, p)), here_.exact ? std::abs(here_.hessian(p, p)) : 0.0);
      if (curvature == 0) curvature = slope * slope;
      double& remembered = curvatures_[static_cast<std::size_t>(p)];
      remembered = std::max(curvature, memory * remembered);
      if (curvature <= 1e-290)
        has_flat_ = true;
      else if (!pinned)
        moving_.add(p, remembered);
    }
    slopes_ = moving_.slopes(here_.gradient);
    matrix_ = moving_.curvatures(here_.exact ? here_.hessian : here_.outer);
    std::optional<cholesky> factors = factorise(matrix_, steering::least_damping);
    is_newton_ = here_.exact && factors;
    if (here_.exact && !factors) {
      matrix_ = moving_.curvatures(here_.outer);
      factors = factorise(matrix_, steering::least_damping);
    }
    // Negative weights can make even the outer product indefinite.
    for (double lift = 1e-6; !factors; lift *= 4) {
      for (Eigen::Index i = 0; i < matrix_.rows(); ++i) matrix_(i, i) += lift;
      factors = factorise(matrix_, steering::least_damping);
    }
    distance_ = 0.5 * slopes_.dot(solve(*factors, slopes_));
  }

  /// The damped step, in the subspace's units. A parameter that would cross a limit is held, and the rest solved
  /// again. It nears the limit by degrees: a yield that jumps to 0 takes its shape along.
  [[nodiscard]] std::vector<double> damped_point() const {
    std::vector<double> x = here_.x;
    Eigen::MatrixXd matrix = matrix_;
    Eigen::VectorXd right = -slopes_;
    std::vector<bool> held(static_cast<std::size_t>(moving_.size()));
    for (bool again = true; std::exchange(again, false);) {
      const std::optional<cholesky> factors = factorise(matrix, damping_);
      if (!factors) break;
      const Eigen::VectorXd step = solve(*factors, right);
      Eigen::Index first = -1;
      double first_share = 1;
      for (Eigen::Index i = 0; i < step.size(); ++i) {
        if (held[static_cast<std::size_t>(i)]) continue;
        const Eigen::Index p = moving_.member(i);
        const double move = step(i) * moving_.unit(i);
        x[static_cast<std::size_t>(p)] = std::clamp(position(p) + move, declared(p).min(), declared(p).max());
        const double room = (move < 0 ? declared(p).min() : declared(p).max()) - position(p);
        if (move != 0 && room / move < first_share) std::tie(first, first_share) = std::pair{i, room / move};
      }
      if (first < 0) break;
      const Eigen::Index p = moving_.member(first);
      double& target = x[static_cast<std::size_t>(p)];
      if (std::abs(target - position(p)) > steering::landing * moving_.unit(first) || shy_of_limits_)
        target = std::lerp(position(p), target, is_newton_ ? steering::bold_approach : steering::wary_approach);
      right -= matrix.col(first) * ((target - position(p)) / moving_.unit(first));
      matrix.col(first).setZero();
      matrix.row(first).setZero();
      matrix(first, first) = 1;
      held[static_cast<std::size_t>(first)] = again = true;
    }
    return x;
  }

  [[nodiscard]] double predicted_gain(const std::vector<double>& x) const {
    Eigen::VectorXd step(moving_.size());
    for (Eigen::Index i = 0; i < step.size(); ++i)
      step(i) = (x[static_cast<std::size_t>(moving_.member(i))] - position(moving_.member(i))) / moving_.unit(i);
    return -step.dot(slopes_ + 0.5 * times(matrix_, step));
  }

  void try_step() {
    const std::vector<double> x = damped_point();
    const double predicted = predicted_gain(x);
    if (!(predicted > 0)) return raise_damping();
    // Near the minimum the next pass may be the last, so it is worth the exact Hessian.
    needs_hessian_ =
        needs_hessian_ || distance_ < 2.0 * static_cast<double>(moving_.size()) || nll_.passes() > first_pass_ + 15;
    local_model trial = nll_(x, needs_hessian_ ? pass_kind::hessian : pass_kind::outer);
    const double gain = (here_.nll - trial.nll) / predicted;
    shy_of_limits_ = !trial.usable;
    if (!trial.usable || gain < steering::least_gain) {
      if (trial.usable && !here_.exact) needs_hessian_ = true;
      return raise_damping();
    }
    damping_ =
        std::max(steering::least_damping, damping_ * std::max(0.1, 1 - std::pow(2 * std::min(gain, 1.0) - 1, 3)));
    growth_ = 4;
    if (gain > 1.5 && !is_newton_) stretch(trial);
    here_ = std::move(trial);
  }

  /// Newton's last step is too short to change the Hessian, and a value is enough to confirm it.
  void polish() {
    if (distance_ < 1e-12 || nll_.passes() >= options_.max_passes) return;
    damping_ = steering::least_damping;
    std::vector<double> x = damped_point();
    if (const double value = nll_.value(x); value <= here_.nll) {
      distance_ = std::abs(distance_ - (here_.nll - value));
      here_.x = std::move(x);
      here_.nll = value;
    }
  }

  void raise_damping() {
    damping_ = std::max(steering::first_damping, damping_ * growth_);
    growth_ *= 2;
  }

  /// Far from the data the scores are huge, and their outer product overstates the curvature. Doubles the step for
  /// as long as that pays, at the price of a value each time.
  void stretch(local_model& trial) {
    local_model best{.x = trial.x, .nll = trial.nll};
    for (int doubling = 0; doubling < 30; ++doubling) {
      std::vector<double> x = best.x;
      for (std::size_t p = 0; p < x.size(); ++p) {
        const parameter& limits = nll_.parameters()[p];
        x[p] =
            std::clamp(2 * x[p] - here_.x[p], std::midpoint(x[p], limits.min()), std::midpoint(x[p], limits.max()));
      }
      const double value = nll_.value(x);
      if (!(value < best.nll)) break;
      best = {.x = std::move(x), .nll = value};
    }
    if (best.x == trial.x) return;
    if (best = nll_(best.x, trial.exact ? pass_kind::hessian : pass_kind::outer); best.usable)
      trial = std::move(best);
  }

  /// At a point with no slope whose Hessian is not positive, looks along its lowest eigenvector.
  bool leave_saddle() {
    const Eigen::MatrixXd hessian = moving_.curvatures(here_.hessian);
    std::optional<cholesky> factors;
    for (double lift = 1e-6; !factors; lift *= 2) factors = factorise(hessian, lift);
    Eigen::VectorXd direction(hessian.rows());
    random_stream random{0, 1};
    for (double& component : direction) component = random.normal();
    for (int iteration = 0; iteration < 20; ++iteration) direction = solve(*factors, direction).normalized();
    for (const double length : {4.0, -4.0, 1.0, -1.0, 0.25, -0.25, 0.05, -0.05}) {
      std::vector<double> x = here_.x;
      for (Eigen::Index i = 0; i < direction.size(); ++i) {
        const Eigen::Index p = moving_.member(i);
        x[static_cast<std::size_t>(p)] =
            std::clamp(position(p) + length * direction(i) * moving_.unit(i), declared(p).min(), declared(p).max());
      }
      if (!(nll_.value(x) < here_.nll - options_.tolerance)) continue;
      if (local_model lower = nll_(x, pass_kind::hessian); lower.usable) {
        here_ = std::move(lower);
        return true;
      }
    }
    return false;
  }

  objective& nll_;
  const fit_options& options_;
  std::vector<double> start_;
  std::vector<double> curvatures_;
  local_model here_;
  subspace moving_;
  Eigen::VectorXd slopes_;
  Eigen::MatrixXd matrix_;
  double distance_ = infinity;
  double memory_;
  double damping_;
  std::size_t first_pass_;
  double growth_ = 4;
  bool is_newton_ = false;
  bool has_flat_ = false;
  bool needs_hessian_ = false;
  bool shy_of_limits_ = false; ///< the last trial was impossible, perhaps for lying on a limit
};

/// A long or troubled descent is a sign of several minima, so it gets a second opinion from the same start.
inline minimum minimise_on_host(const likelihood& like, const fit_options& options) {
  constexpr std::size_t long_descent = 20;
  objective nll{like};
  descent first{nll, options, like.start(), {}};
  minimum best = first.run();
  const bool sound = best.status == fit_status::converged && first.ended_well();
  const bool can_go_on =
      best.point.usable && best.status != fit_status::cancelled && 2 * nll.passes() < options.max_passes;
  if (nll.passes() < (sound ? long_descent : long_descent / 2) || !can_go_on) return best;

  descent second{nll, options, like.start(), {.damping = 3, .memory = 0}};
  minimum other = second.run();
  const bool lower = other.point.nll < best.point.nll - options.tolerance;
  if (other.status == fit_status::cancelled)
    best.status = other.status;
  else if (lower && (!sound || (other.status == fit_status::converged && second.ended_well())))
    best = std::move(other);
  best.passes = nll.passes();
  return best;
}

} // namespace fusefit::detail
