// Brings the fit of a large sample next to its minimum, with few passes over all the events.
//
// A descent on a subsample ends a few errors from the minimum. Its scores' outer product is the whole sample's
// Hessian to a few per cent, and is nearer to that than its own Hessian. Each step with that matrix and the whole
// sample's gradient gains three digits of the NLL, at less than half the cost of a pass for the Hessian.
#pragma once

#include <fusefit/fit/detail/minimiser.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Whether a subsample has enough events of every kind for its minimum to be the whole sample's. A faint peak
/// would have moved onto some fluctuation. `variance` is what the subsample's errors squared are, over the
/// inverse Hessian.
inline bool is_well_measured(const local_model& point, objective& coarse, const cholesky& hessian,
                             double variance) {
  constexpr double least_errors = 4;
  const Eigen::MatrixXd covariance = hessian.inverse();
  std::vector<Eigen::Index> faint;
  std::vector<double> aside = point.x;
  for (Eigen::Index p = 0; p < covariance.rows(); ++p) {
    const double x = point.x[p];
    const double error = std::sqrt(variance * covariance(p, p));
    const double room = std::min(x - coarse.limits()[p].lo, coarse.limits()[p].hi - x);
    const bool has_many_events = std::abs(point.hessian(p, p) / point.outer(p, p) - 1) < 0.25;
    if (!has_many_events || !(room > least_errors * error)) return false;
    if (point.is_amount(p) && std::abs(x) <= least_errors * error) faint.push_back(p);
    aside[p] += error;
  }
  if (faint.empty()) return true;
  // A Gaussian's mean passes for an amount too, but only while its width is right at the minimum.
  const local_model there = coarse(aside, pass_kind::hessian);
  return there.usable && std::ranges::none_of(faint, [&](Eigen::Index p) { return there.is_amount(p); });
}

/// Broyden, Fletcher, Goldfarb and Shanno's correction of a matrix, for the change of the gradient over a step.
inline void learn_curvature(Eigen::MatrixXd& matrix, const Eigen::VectorXd& step, const Eigen::VectorXd& change) {
  const Eigen::VectorXd expected = times(matrix, step);
  const double found_rise = change.dot(step);
  const double expected_rise = expected.dot(step);
  for (Eigen::Index i = 0; i < step.size(); ++i)
    for (Eigen::Index j = 0; j < step.size(); ++j)
      matrix(j, i) += change(i) * change(j) / found_rise - expected(i) * expected(j) / expected_rise;
}

/// Steps from `x` until the next point should be within the tolerance. Gives the last point that it trusts.
inline std::optional<std::vector<double>> close_in(objective& nll, objective& coarse, std::vector<double> x,
                                                   Eigen::MatrixXd matrix, double tolerance) {
  constexpr std::size_t most_steps = 8;
  local_model last;
  double last_distance = 0;
  for (std::size_t steps = 0; steps < most_steps; ++steps) {
    local_model here = nll(x, pass_kind::gradient);
    if (!here.usable || here.nll > last.nll) break;
    if (steps == 1) matrix = coarse(x, pass_kind::outer).outer; // the first step is long enough to change it
    if (steps > 1) learn_curvature(matrix, vector_of(x) - vector_of(last.x), here.gradient - last.gradient);
    last = std::move(here);
    const std::optional<cholesky> factors = cholesky::of(matrix);
    if (!factors) break;
    const Eigen::VectorXd uphill = factors->solve(last.gradient);
    const double distance = uphill.dot(last.gradient) / 2;
    for (std::size_t p = 0; p < x.size(); ++p) x[p] -= uphill.data()[p];
    if (!nll.is_within_limits(x)) break;
    const double shrinking = steps == 0 ? 0.01 : distance / last_distance;
    if (distance * shrinking < tolerance / 2) return x;
    last_distance = distance;
  }
  return last.usable ? std::optional{last.x} : std::nullopt;
}

/// A point next to the minimum; or nothing, if there are too few events or the subsample is not to be trusted.
inline std::optional<std::vector<double>> approach(const likelihood& like, objective& nll,
                                                   const fit_options& options) {
  constexpr std::size_t most_passes = 30;
  const std::vector<double> start = like.start();
  if (start.empty() || options.max_passes < most_passes || !nll.has_subsample_at(start)) return std::nullopt;
  const double variance = subsample::share * nll.unit();
  const double scatter = variance * static_cast<double>(start.size()) / 2; // the NLL between the two minima

  objective coarse{like, coverage::subsample};
  const fit_options loosely{.tolerance = scatter / 30, .max_passes = most_passes};
  const minimum found = descent{coarse, loosely, start, {.confirms = false}}.run();
  if (found.status != fit_status::converged) return std::nullopt;
  const std::optional<cholesky> hessian = cholesky::of(found.point.hessian);
  if (!hessian || !is_well_measured(found.point, coarse, *hessian, variance)) return std::nullopt;
  const bool is_start_as_good = coarse.value(start) - found.point.nll < 2 * scatter;
  return close_in(nll, coarse, is_start_as_good ? start : found.point.x, found.point.outer, options.tolerance);
}

} // namespace fusefit::detail
