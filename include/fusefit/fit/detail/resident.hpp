// Hands a fit to a resident minimiser, which stays on the device that holds the events, and follows its progress.
#pragma once

#include <fusefit/backend/detail/resident_descent.hpp>
#include <fusefit/fit/detail/objective.hpp>
#include <fusefit/fit/detail/steering.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

namespace fusefit::detail {

inline constexpr std::array<resident_problem::constant, 12> resident_steering{{
    {"LEAST_DAMPING", steering::least_damping},
    {"FIRST_DAMPING", steering::first_damping},
    {"MOST_DAMPING", steering::most_damping},
    {"LEAST_GAIN", steering::least_gain},
    {"FAR_DAMPING", steering::far_damping},
    {"WARY_APPROACH", steering::wary_approach},
    {"BOLD_APPROACH", steering::bold_approach},
    {"LANDING", steering::landing},
    {"FAR_DISTANCE", steering::far_distance},
    {"NEAR_DISTANCE", steering::near_distance},
    {"PATIENCE", steering::patience},
    {"ROUNDING", steering::rounding},
}};

/// `plan` is that of a Hessian call which needs no adaptive quadrature. `start` has all the parameters.
inline resident_problem resident_problem_of(const evaluator& calls, const call_plan& plan,
                                            const std::vector<double>& start, const fit_options& options) {
  const compiled_likelihood& compiled = calls.compiled();
  resident_problem problem{.parameters = start,
                           .prepare = plan.prepare.plain_tape(),
                           .first_import = plan.first_import,
                           .pass = calls.request_for(0, plan, {}).data(),
                           .finish = &plan.finish,
                           .tolerance = options.tolerance,
                           .max_passes = options.max_passes,
                           .damping = steering::least_damping,
                           .steering = resident_steering};
  for (const std::size_t p : plan.free)
    problem.free.push_back({p, compiled.parameters()[p].min(), compiled.parameters()[p].max()});
  for (const requirement& need : compiled.needs())
    problem.needs.push_back({compiled.first_need() + problem.needs.size(), need.allowed.lo, need.allowed.hi});
  return problem;
}

/// Runs batches of iterations until the descent ends or the user cancels it. Nothing, if it hands the fit back.
inline std::optional<minimum> follow(resident_descent& on_device, result_layout layout,
                                     const fit_options& options) {
  for (std::size_t batches = 1;; ++batches) {
    const resident_progress now = on_device.advance();
    if (now.outcome == resident_outcome::handed_back) return std::nullopt;
    minimum found{local_model::from({now.x.begin(), now.x.end()}, layout, now.results),
                  now.outcome == resident_outcome::converged ? fit_status::converged : fit_status::pass_limit,
                  now.distance, now.passes, batches};
    if (options.progress && !options.progress({found.passes, found.point.nll, found.distance, now.x}))
      found.status = fit_status::cancelled;
    if (!found.point.usable) return std::nullopt;
    if (now.outcome != resident_outcome::running || found.status == fit_status::cancelled) return found;
  }
}

/// Nothing, unless the whole likelihood is on one device, needs no adaptive quadrature, and converges there.
inline std::optional<minimum> minimise_on_device(const likelihood& like, const fit_options& options) {
  return call_at(like, like.start(), [&](likelihood_state& state) -> std::optional<minimum> {
    evaluator& calls = state.calls();
    if (calls.groups().size() != 1 || state.others || like.parameters().empty()) return std::nullopt;
    resident_host* const host = calls.groups().front().runner->fusefit_resident_host();
    if (host == nullptr) return std::nullopt;
    const call_plan& plan = calls.call_for(pass_kind::hessian, like.settings().free).plan;
    if (!plan.is_all_tapes()) return std::nullopt;
    const resident_problem problem = resident_problem_of(calls, plan, state.point, options);
    return follow(*host->begin_descent(problem), plan.layout, options);
  });
}

} // namespace fusefit::detail
