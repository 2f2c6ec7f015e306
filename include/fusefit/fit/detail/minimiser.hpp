// Levenberg-Marquardt within limits.
//
// Far from the minimum the matrix is the scores' outer product, which is positive and cheap. Near the minimum, or
// once that has predicted a step badly, it is the exact Hessian, so the last pass also gives the errors.
#pragma once

#include <fusefit/fit/detail/remedies.hpp>
#include <fusefit/fit/detail/second_opinion.hpp>
#include <fusefit/fit/detail/steering.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit::detail {

class descent {
public:
  descent(objective& nll, const fit_options& options, std::vector<double> start, tactics style)
      : nll_(nll), options_(options), start_(std::move(start)), curvatures_(start_.size()),
        impossible_limits_(start_.size(), not_a_number), style_(style), damping_(style.damping),
        first_pass_(nll.passes()) {}

  minimum run() {
    here_ = possible_point_near(nll_(start_, style_.first_pass), nll_, options_.max_passes);
    const fit_status status = here_.usable ? descend() : fit_status::impossible_start;
    if (here_.usable && status != fit_status::cancelled) make_exact();
    if (status == fit_status::converged && is_newton_) polish();
    std::vector<bool> at_limit(start_.size());
    for (Eigen::Index p = 0; p < std::ssize(at_limit) && here_.usable; ++p)
      at_limit[p] = touches_impossible_limit(p) && !land_on_limit(p);
    return {.point = std::move(here_),
            .status = status,
            .distance = distance_,
            .at_limit = std::move(at_limit),
            .obstacle = std::move(obstacle_)};
  }

  /// Whether it ended with a positive Hessian, and with a curvature for every parameter that could move.
  [[nodiscard]] bool ended_well() const { return is_newton_ && !has_flat_; }

private:
  [[nodiscard]] double position(Eigen::Index p) const { return here_.x[p]; }

  /// The limit that a move in some direction leads to, and the way there.
  [[nodiscard]] double limit(Eigen::Index p, double direction) const {
    return direction < 0 ? nll_.limits()[p].lo : nll_.limits()[p].hi;
  }
  [[nodiscard]] double room(Eigen::Index p, double direction) const { return limit(p, direction) - position(p); }

  /// A width cannot land on a limit of 0. It has arrived when nothing is left to gain on the way there.
  [[nodiscard]] bool touches_impossible_limit(Eigen::Index p) const {
    const double slope = here_.gradient(p);
    return room(p, -slope) != 0 && limit(p, -slope) == impossible_limits_[p] &&
           std::abs(slope * room(p, -slope)) < 1e-3 * options_.tolerance &&
           std::abs(slope) > std::abs(room(p, -slope) * here_.outer(p, p));
  }

  /// The blame for an impossible trial falls on every limit that it lay on, and so on some that are harmless.
  bool land_on_limit(Eigen::Index p) {
    std::vector<double> x = here_.x;
    x[p] = impossible_limits_[p];
    local_model landed = nll_(x, pass_kind::hessian);
    if (!landed.usable || landed.nll > here_.nll + options_.tolerance) return false;
    here_ = std::move(landed);
    return true;
  }

  /// Far from 0, the doubles may lie a good share of an error apart. The best of them is then the minimum.
  [[nodiscard]] bool is_on_best_double(Eigen::Index p, double curvature) const {
    const double spacing = std::nextafter(std::abs(position(p)), infinity) - std::abs(position(p));
    const double rise = curvature * spacing * spacing;
    return rise > 0.01 * options_.tolerance && rise < nll_.unit() &&
           std::abs(here_.gradient(p)) <= 0.51 * curvature * spacing;
  }

  [[nodiscard]] bool is_pinned(Eigen::Index p, double curvature) const {
    const double slope = here_.gradient(p);
    return (slope != 0 && room(p, -slope) == 0) || touches_impossible_limit(p) || is_on_best_double(p, curvature);
  }

  fit_status descend() {
    choose_model(0);
    if (distance_ > steering::far_distance * static_cast<double>(moving_.size()))
      damping_ = std::max(damping_, steering::far_damping);
    for (;; choose_model(style_.memory)) {
      if (distance_ < options_.tolerance) choose_model(0);
      if (options_.progress && !options_.progress({nll_.passes(), here_.nll, distance_, here_.x}))
        return fit_status::cancelled;
      const bool arrived = distance_ < std::max(options_.tolerance, steering::rounding * std::abs(here_.nll));
      if (arrived && here_.exact && (is_newton_ || !leave_saddle())) return fit_status::converged;
      if (nll_.passes() >= options_.max_passes) return fit_status::pass_limit;
      if (damping_ > steering::most_damping) {
        if (here_.exact) return fit_status::stalled;
        restart_on_hessian();
      } else if (arrived) {
        make_exact();
      } else {
        try_step();
      }
      if (!here_.usable) return fit_status::stalled;
    }
  }

  void make_exact() {
    if (!here_.exact) here_ = nll_(here_.x, pass_kind::hessian);
  }

  /// Where a lone event's score rules the outer product, no damping makes that a guide.
  void restart_on_hessian() {
    damping_ = steering::least_damping;
    growth_ = 4;
    make_exact();
  }

  /// Picks the parameters that can move and a positive matrix for them, and estimates the distance to the minimum.
  /// With `memory`, a shape stays damped while its yield shrinks, and does not run away (Moré's scaling).
  void choose_model(double memory) {
    moving_ = {};
    has_flat_ = false;
    for (Eigen::Index p = 0; p < here_.gradient.size(); ++p) {
      if (nll_.limits()[p].width() == 0) continue;
      const double slope = here_.gradient(p);
      double curvature = std::max(std::abs(here_.outer(p, p)), here_.exact ? std::abs(here_.hessian(p, p)) : 0.0);
      if (curvature < steering::negligible_curvature * slope * slope) curvature = slope * slope;
      double& remembered = curvatures_[static_cast<std::size_t>(p)];
      remembered = std::max(curvature, memory * remembered);
      if (curvature <= steering::least_curvature)
        has_flat_ = true;
      else if (!is_pinned(p, curvature))
        moving_.add(p, remembered);
    }
    slopes_ = moving_.slopes(here_.gradient);
    matrix_ = moving_.curvatures(here_.exact ? here_.hessian : here_.outer);
    std::optional<cholesky> factors = cholesky::of(matrix_, steering::least_damping);
    is_newton_ = here_.exact && factors;
    if (here_.exact && !factors) {
      matrix_ = moving_.curvatures(here_.outer);
      factors = cholesky::of(matrix_, steering::least_damping);
    }
    // Negative weights can make even the outer product indefinite. The steps need the lifted matrix too.
    for (double lift = 1e-6; !factors; lift *= 4) {
      for (Eigen::Index i = 0; i < matrix_.rows(); ++i) matrix_(i, i) += lift;
      factors = cholesky::of(matrix_, steering::least_damping);
    }
    distance_ = 0.5 * slopes_.dot(factors->solve(slopes_));
  }

  /// The damped step, in the subspace's units. A parameter that would cross a limit is held, and the rest solved
  /// again. It nears the limit by degrees: a yield that jumps to 0 takes its shape along.
  [[nodiscard]] std::vector<double> damped_point() const {
    std::vector<double> x = here_.x;
    Eigen::MatrixXd matrix = matrix_;
    Eigen::VectorXd slopes = slopes_;
    std::vector<bool> held(static_cast<std::size_t>(moving_.size()));
    for (bool again = true; std::exchange(again, false);) {
      const std::optional<cholesky> factors = cholesky::of(matrix, damping_);
      if (!factors) break;
      const Eigen::VectorXd uphill = factors->solve(slopes);
      Eigen::Index first = -1;
      double first_share = 1;
      for (Eigen::Index i = 0; i < uphill.size(); ++i) {
        if (held[static_cast<std::size_t>(i)]) continue;
        const Eigen::Index p = moving_.member(i);
        const double move = -uphill(i) * moving_.unit(i);
        x[p] = nll_.within_limits(p, position(p) + move);
        if (const double share = room(p, move) / move; move != 0 && share < first_share)
          std::tie(first, first_share) = std::pair{i, share};
      }
      if (first < 0) break;
      const Eigen::Index p = moving_.member(first);
      double& target = x[static_cast<std::size_t>(p)];
      if (std::abs(target - position(p)) > steering::landing * moving_.unit(first))
        target = std::lerp(position(p), target, is_newton_ ? steering::bold_approach : steering::wary_approach);
      else if (shy_of_limits_)
        target = std::lerp(position(p), target, steering::close_approach);
      const double held_step = (target - position(p)) / moving_.unit(first);
      for (Eigen::Index i = 0; i < slopes.size(); ++i) {
        slopes(i) += matrix(i, first) * held_step;
        matrix(i, first) = matrix(first, i) = 0;
      }
      matrix(first, first) = 1;
      held[static_cast<std::size_t>(first)] = again = true;
    }
    return x;
  }

  /// In the subspace's units.
  [[nodiscard]] Eigen::VectorXd step_to(const std::vector<double>& x) const {
    Eigen::VectorXd step(moving_.size());
    for (Eigen::Index i = 0; i < step.size(); ++i)
      step(i) = (x[static_cast<std::size_t>(moving_.member(i))] - position(moving_.member(i))) / moving_.unit(i);
    return step;
  }

  [[nodiscard]] double predicted_gain(const std::vector<double>& x) const {
    const Eigen::VectorXd step = step_to(x);
    return -step.dot(slopes_) - 0.5 * step.dot(times(matrix_, step));
  }

  void try_step() {
    const std::vector<double> x = damped_point();
    const double predicted = predicted_gain(x);
    if (!(predicted > 0)) return raise_damping();
    // Near the minimum the next pass may be the last, so it is worth the exact Hessian.
    needs_hessian_ = needs_hessian_ || distance_ < steering::near_distance * static_cast<double>(moving_.size()) ||
                     static_cast<double>(nll_.passes() - first_pass_) > steering::patience;
    local_model trial = nll_(x, needs_hessian_ ? pass_kind::hessian : pass_kind::outer);
    const double gain = (here_.nll - trial.nll) / predicted;
    shy_of_limits_ = !trial.usable;
    if (!trial.usable) obstacle_ = x;
    for (std::size_t p = 0; p < x.size() && !trial.usable; ++p)
      if (nll_.is_on_limit(p, x[p])) impossible_limits_[p] = x[p];
    if (!trial.usable || gain < steering::least_gain) {
      if (trial.usable && !here_.exact) needs_hessian_ = true;
      return raise_damping();
    }
    damping_ =
        std::max(steering::least_damping, damping_ * std::max(0.1, 1 - std::pow(2 * std::min(gain, 1.0) - 1, 3)));
    growth_ = 4;
    if (predicted > options_.tolerance) obstacle_.clear();
    here_ = gain > steering::stretching_gain && !is_newton_
                ? stretched_step(here_.x, std::move(trial), nll_, options_.max_passes)
                : std::move(trial);
  }

  /// Newton's last step is too short to change the Hessian, and a value is enough to confirm it. Not so along a
  /// narrow valley, where it may be a fair share of the error that each parameter would have alone.
  void polish() {
    if (distance_ < 1e-12 || nll_.passes() >= options_.max_passes) return;
    damping_ = steering::least_damping;
    local_model last{.x = damped_point()};
    const Eigen::VectorXd step = step_to(last.x);
    const bool is_long =
        std::any_of(step.data(), step.data() + step.size(), [&](double s) { return s * s > 4e-4 * nll_.unit(); });
    if (is_long)
      last = nll_(last.x, pass_kind::hessian);
    else
      last.nll = style_.confirms ? nll_.value(last.x) : here_.nll - predicted_gain(last.x);
    if (!(last.nll <= here_.nll)) return;
    distance_ = std::abs(distance_ - (here_.nll - last.nll));
    if (last.usable) here_ = last;
    here_.x = std::move(last.x);
    here_.nll = last.nll;
  }

  void raise_damping() {
    damping_ = std::max(steering::first_damping, damping_ * growth_);
    growth_ *= 2;
  }

  bool leave_saddle() {
    std::optional<local_model> lower = point_below_saddle(here_, moving_, nll_, options_.tolerance);
    if (!lower) return false;
    here_ = *std::move(lower);
    return true;
  }

  objective& nll_;
  const fit_options& options_;
  std::vector<double> start_;
  std::vector<double> curvatures_;
  std::vector<double> impossible_limits_; ///< where each parameter lay on a limit in an impossible trial, or NaN
  std::vector<double> obstacle_;          ///< the last impossible trial, unless the descent has moved on
  local_model here_;
  subspace moving_;
  Eigen::VectorXd slopes_;
  Eigen::MatrixXd matrix_;
  double distance_ = infinity;
  tactics style_;
  double damping_;
  std::size_t first_pass_;
  double growth_ = 4;
  bool is_newton_ = false;
  bool has_flat_ = false;
  bool needs_hessian_ = false;
  bool shy_of_limits_ = false; ///< the last trial was impossible, perhaps for lying on a limit
};

} // namespace fusefit::detail
