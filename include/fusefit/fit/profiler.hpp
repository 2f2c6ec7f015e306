#pragma once

#include <fusefit/fit/profile.hpp>
#include <fusefit/fit/run.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The likelihood with its parameters free, fixed and valued as a fit of it left them.
inline likelihood at_result(likelihood like, const fit_result& result) {
  for (const parameter& p : like.all_parameters()) {
    like.set(p, result[p].value);
    if (result[p].fixed)
      like.fix(p);
    else
      like.release(p);
  }
  if (!(std::abs(like.nll() - result.nll()) < 1e-4 + 1e-12 * std::abs(result.nll())))
    throw usage_error("the result does not come from this likelihood");
  return like;
}

/// The NLL as a function of one or two parameters, minimised over the rest.
class profiler {
public:
  profiler(likelihood like, const fit_result& result, std::vector<parameter> targets)
      : like_(std::move(like)), result_(result), targets_(std::move(targets)) {
    demand_valid(result, "a profile");
    like_ = at_result(like_, result);
    for (const parameter& p : targets_) like_.fix(p);
    last_ = like_.start();
    // With weights the NLL's own scale is off by the ratio of the two variances.
    const Eigen::Index row = result_access::row_of(result, targets_.front());
    if (result.errors_from() == error_method::sandwich)
      scale_ = result_access::record(result).inverse_hessian(row, row) / result.covariance()(row, row);
  }

  /// Starts from the last point's minimum, and if that fails from the fit's.
  scan_point at(const std::vector<double>& values) {
    for (std::size_t i = 0; i < targets_.size(); ++i) like_.set(targets_[i], values[i]);
    const fit_options options{.tolerance = 1e-6};
    likelihood warm = like_;
    for (std::size_t i = 0; i < last_.size(); ++i) warm.set(like_.parameters()[i], last_[i]);
    minimum found = minimise(warm, options);
    if (found.status != fit_status::converged)
      if (minimum cold = minimise(like_, options);
          cold.status == fit_status::converged || cold.point.nll < found.point.nll)
        found = std::move(cold);
    if (found.status == fit_status::converged) last_ = found.point.x;
    return {values.front(), scale_ * (found.point.nll - result_.nll()), found.status == fit_status::converged};
  }

  struct crossing {
    std::vector<double> values;
    bool at_limit = false;
    bool valid = true;
  };

  /// Where the NLL has risen by `rise` along a ray from the minimum; `direction` is the step that a parabola needs.
  crossing cross(const std::vector<double>& direction, double rise) {
    last_ = like_.start();
    double room = 1e9;
    for (std::size_t i = 0; i < targets_.size(); ++i)
      if (direction[i] != 0)
        room =
            std::min(room, ((direction[i] < 0 ? targets_[i].min() : targets_[i].max()) - best(i)) / direction[i]);

    // The square root of the rise is nearly straight along the ray, so the secant method needs few steps.
    interval bracket{0, infinity};
    std::pair<double, double> previous{0, 0};
    double t = std::min(1.0, room);
    for (int step = 0; step < 100; ++step) {
      const scan_point point = at(along(direction, t));
      if (point.delta_nll < -0.01) break;
      const double root = std::sqrt(std::max(0.0, point.delta_nll / rise));
      if (std::abs(root - 1) < 1e-5) return {along(direction, t), false, point.converged};
      if (root < 1 && t == room) return {along(direction, infinity), true, point.converged};
      (root < 1 ? bracket.lo : bracket.hi) = t;
      if (bracket.width() < 1e-9 * t) return {along(direction, t), false, true}; // a wall of impossible points
      const double secant = t + (1 - root) * (t - previous.first) / (root - previous.second);
      previous = {t, root};
      const interval allowed{bracket.lo, std::min(bracket.hi, 4 * t)};
      t = std::min(room, secant > allowed.lo && secant < allowed.hi && step % 8 != 7 ? secant : allowed.middle());
    }
    return {along(direction, t), false, false};
  }

private:
  [[nodiscard]] double best(std::size_t i) const { return result_[targets_[i]].value; }

  /// An infinite `t` gives the point at which the ray meets a limit.
  [[nodiscard]] std::vector<double> along(const std::vector<double>& direction, double t) const {
    const auto limit = [&](std::size_t i) { return direction[i] < 0 ? targets_[i].min() : targets_[i].max(); };
    const auto reach = [&](std::size_t i) {
      return direction[i] == 0 ? infinity : (limit(i) - best(i)) / direction[i];
    };
    for (std::size_t i = 0; i < targets_.size(); ++i) t = std::min(t, reach(i));
    std::vector<double> values;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const double moved = direction[i] == 0 ? best(i) : (t == reach(i) ? limit(i) : best(i) + t * direction[i]);
      values.push_back(std::clamp(moved, targets_[i].min(), targets_[i].max()));
    }
    return values;
  }

  likelihood like_;
  const fit_result& result_;
  std::vector<parameter> targets_;
  std::vector<double> last_;
  double scale_ = 1;
};

} // namespace fusefit::detail
