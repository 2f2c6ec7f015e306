// From a fit's result back to its likelihood.
#pragma once

#include <fusefit/fit/detail/crossing.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/fit/result.hpp>

#include <cmath>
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

inline profiler profiler_of(const likelihood& like, const fit_result& result, std::vector<parameter> targets) {
  demand_valid(result, "a profile");
  const Eigen::Index row = row_of(result, targets.front());
  row_of(result, targets.back());
  if (result.record().nll_scales.empty())
    throw usage_error("a profile needs more than a result's file holds: fit again, from the result's settings()");
  trough from{at_result(like, result), result.nll(), result.record().nll_scales[row], result.record().around,
              result.covariance()};
  for (const parameter& p : from.like.parameters())
    from.start.push_back(like.settings().values[place_of(like.all_parameters(), p)]);
  return {std::move(from), std::move(targets)};
}

/// The rise of the NLL says nothing of coverage where it jumps at every event.
inline bool moves_step(const fit_result& result, const parameter& p) {
  return contains(result.record().on_steps, p);
}

/// One end of an interval; `side` is -1 or 1.
inline crossing interval_end(profiler& profile, const fit_result& result, double side, double rise) {
  const parameter& p = profile.targets().front();
  crossing end =
      ray_search{profile, profile.best(), {side * std::sqrt(2 * rise) * result[p].error}, rise}.run(full_effort);
  end.valid = end.valid && !moves_step(result, p);
  return end;
}

} // namespace fusefit::detail
