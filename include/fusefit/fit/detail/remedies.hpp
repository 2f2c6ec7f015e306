// Searches for a better point where a quadratic model is of no help. They take mostly values, which are cheap.
#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/fit/detail/objective.hpp>
#include <fusefit/fit/detail/steering.hpp>
#include <fusefit/fit/detail/subspace.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Tries points further and further from an impossible start: nearer to 0, inside the limits, and at random.
/// Gives the start back if it is possible, or none is.
inline local_model possible_point_near(local_model start, objective& nll, std::size_t max_passes) {
  if (start.usable || nll.is_hopeless_at(start.x)) return start;
  random_stream random{0, 0};
  for (std::size_t attempt = 0; attempt < 200 && nll.passes() < max_passes; ++attempt) {
    const double reach = 0.01 * std::pow(1.04, static_cast<double>(attempt));
    std::vector<double> x = start.x;
    for (std::size_t p = 0; p < x.size(); ++p) {
      const interval limits = nll.limits()[p];
      const double span = x[p] != 0 ? std::abs(x[p]) : std::min(1.0, limits.width());
      const double moved = attempt % 3 == 2 && random.uniform() < 0.5 ? x[p] / (1 + 10 * reach)
                                                                      : x[p] + span * reach * random.normal();
      x[p] = moved > limits.lo && moved < limits.hi ? moved : std::clamp(2 * x[p] - moved, limits.lo, limits.hi);
    }
    if (!std::isfinite(nll.value(x))) continue;
    if (local_model found = nll(x, pass_kind::outer); found.usable) return found;
  }
  return start;
}

/// Far from the data the scores are huge, and their outer product overstates the curvature. Doubles the step from
/// `origin` to `trial` for as long as that pays.
inline local_model stretched_step(const std::vector<double>& origin, local_model trial, objective& nll,
                                  std::size_t max_passes) {
  local_model best{.x = trial.x, .nll = trial.nll};
  for (int doubling = 0; doubling < steering::most_stretches && nll.passes() + 1 < max_passes; ++doubling) {
    std::vector<double> x = best.x;
    for (std::size_t p = 0; p < x.size(); ++p) {
      const interval limits = nll.limits()[p];
      x[p] = std::clamp(2 * x[p] - origin[p], std::midpoint(x[p], limits.lo), std::midpoint(x[p], limits.hi));
    }
    const double value = nll.value(x);
    if (!(value < best.nll)) break;
    best = {.x = std::move(x), .nll = value};
  }
  if (best.x == trial.x) return trial;
  best = nll(best.x, trial.exact ? pass_kind::hessian : pass_kind::outer);
  return best.usable ? std::move(best) : std::move(trial);
}

/// At a point with no slope whose Hessian is not positive, looks along its lowest eigenvector.
inline std::optional<local_model> point_below_saddle(const local_model& saddle, const subspace& moving,
                                                     objective& nll, double tolerance) {
  const cholesky factors = cholesky::lifted(moving.curvatures(saddle.hessian), 1e-6);
  Eigen::VectorXd direction(moving.size());
  random_stream random{0, 1};
  for (Eigen::Index i = 0; i < direction.size(); ++i) direction(i) = random.normal();
  for (int iteration = 0; iteration < 20; ++iteration) {
    direction = factors.solve(direction);
    direction /= std::sqrt(direction.dot(direction));
  }
  for (const double length : {4.0, -4.0, 1.0, -1.0, 0.25, -0.25, 0.05, -0.05}) {
    std::vector<double> x = saddle.x;
    for (Eigen::Index i = 0; i < direction.size(); ++i) {
      const auto p = static_cast<std::size_t>(moving.member(i));
      x[p] = nll.within_limits(p, x[p] + length * direction(i) * moving.unit(i));
    }
    if (!(nll.value(x) < saddle.nll - tolerance)) continue;
    if (local_model lower = nll(x, pass_kind::hessian); lower.usable) return lower;
  }
  return std::nullopt;
}

} // namespace fusefit::detail
