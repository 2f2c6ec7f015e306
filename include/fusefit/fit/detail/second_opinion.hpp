// A long or troubled descent is a sign of several minima, so it gets a second opinion from the same start. The
// host's minimiser and a device's follow the same rules.
#pragma once

#include <fusefit/fit/detail/objective.hpp>
#include <fusefit/fit/detail/steering.hpp>

#include <cstddef>
#include <utility>

namespace fusefit::detail {

/// Descents with unlike tactics fall into different traps.
struct tactics {
  double damping = steering::least_damping; ///< at the start
  double memory = 0.7; ///< the share of a parameter's curvature that its unit keeps from step to step
  pass_kind first_pass = pass_kind::outer;
  bool confirms = true; ///< the last, short step by a pass, and does not take its gain on trust
};

inline constexpr tactics second_tactics{.damping = 3, .memory = 0};

/// What one descent came to.
struct opinion {
  minimum found;
  bool sound = false;     ///< it converged, with a positive Hessian and a curvature for every parameter
  std::size_t effort = 0; ///< its passes, as the host makes them
};

inline bool wants_second(const opinion& first, std::size_t passes_so_far, const fit_options& options) {
  constexpr std::size_t long_descent = 20;
  return first.effort >= (first.sound ? long_descent : long_descent / 2) && first.found.point.usable &&
         first.found.status != fit_status::cancelled && 2 * passes_so_far < options.max_passes;
}

inline minimum better_of(opinion first, opinion second, double tolerance) {
  if (second.found.status == fit_status::cancelled) {
    first.found.status = fit_status::cancelled;
    return std::move(first.found);
  }
  const double rise = second.found.point.nll - first.found.point.nll;
  const bool wins =
      rise < -tolerance ? second.sound || !first.sound : second.sound && !first.sound && rise < tolerance;
  return std::move(wins ? second.found : first.found);
}

} // namespace fusefit::detail
