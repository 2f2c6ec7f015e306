// Hands a fit to a resident minimiser, which stays on the device that holds the events, and follows its progress.
#pragma once

#include <fusefit/backend/detail/resident_descent.hpp>
#include <fusefit/fit/detail/objective.hpp>
#include <fusefit/fit/detail/second_opinion.hpp>
#include <fusefit/fit/detail/steering.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::array<resident_problem::constant, 17> resident_steering{{
    {"LEAST_DAMPING", steering::least_damping},
    {"FIRST_DAMPING", steering::first_damping},
    {"MOST_DAMPING", steering::most_damping},
    {"LEAST_GAIN", steering::least_gain},
    {"FAR_DAMPING", steering::far_damping},
    {"WARY_APPROACH", steering::wary_approach},
    {"BOLD_APPROACH", steering::bold_approach},
    {"CLOSE_APPROACH", steering::close_approach},
    {"LANDING", steering::landing},
    {"FAR_DISTANCE", steering::far_distance},
    {"NEAR_DISTANCE", steering::near_distance},
    {"PATIENCE", steering::patience},
    {"ROUNDING", steering::rounding},
    {"STRETCHING_GAIN", steering::stretching_gain},
    {"MOST_STRETCHES", steering::most_stretches},
    {"NEGLIGIBLE_CURVATURE", steering::negligible_curvature},
    {"LEAST_CURVATURE", steering::least_curvature},
}};

/// `plan` is that of a Hessian call which needs no adaptive quadrature. `start` has all the parameters.
inline resident_problem resident_problem_of(const evaluator& calls, const call_plan& plan,
                                            const std::vector<double>& start, const fit_options& options) {
  const compiled_likelihood& compiled = calls.compiled();
  resident_problem problem{.parameters = start,
                           .prepare = plan.prepare.plain_tape(),
                           .first_import = plan.first_import,
                           .pass = {&calls.groups().front().samples(), plan.passes.front().get(), {}},
                           .finish = &plan.finish,
                           .tolerance = options.tolerance,
                           .max_passes = options.max_passes,
                           .steering = resident_steering};
  for (const std::size_t p : plan.free)
    problem.free.push_back({p, compiled.parameters()[p].min(), compiled.parameters()[p].max()});
  for (const requirement& need : compiled.needs())
    problem.needs.push_back({compiled.first_need() + problem.needs.size(), need.allowed.lo, need.allowed.hi});
  return problem;
}

/// The descents from one start on a device. Its functions return nothing if the device hands the fit back.
class resident_search {
public:
  resident_search(resident_host& host, resident_problem problem, result_layout layout, const fit_options& options)
      : host_(host), problem_(std::move(problem)), layout_(layout), options_(options) {}

  std::optional<minimum> run() {
    std::optional<opinion> first = descend({});
    if (!first) return std::nullopt;
    if (!wants_second(*first, first->effort, options_)) return with_counts(std::move(first->found));
    std::optional<opinion> second = descend(second_tactics);
    if (!second) return std::nullopt;
    return with_counts(better_of(*std::move(first), *std::move(second), options_.tolerance));
  }

private:
  /// Runs batches of iterations until the descent ends or the user cancels it.
  std::optional<opinion> descend(tactics style) {
    const std::size_t before = passes_;
    problem_.damping = style.damping;
    problem_.memory = style.memory;
    problem_.max_passes = options_.max_passes - before;
    for (const auto on_device = host_.begin_descent(problem_);;) {
      const resident_progress now = on_device->advance();
      ++batches_;
      passes_ = before + now.passes;
      if (now.outcome == resident_outcome::handed_back) return std::nullopt;
      minimum found{local_model::from({now.x.begin(), now.x.end()}, layout_, now.results),
                    now.outcome == resident_outcome::converged ? fit_status::converged : fit_status::pass_limit,
                    now.distance};
      if (options_.progress && !options_.progress({passes_, found.point.nll, found.distance, now.x}))
        found.status = fit_status::cancelled;
      if (!found.point.usable) return std::nullopt;
      if (now.outcome == resident_outcome::running && found.status != fit_status::cancelled) continue;
      const bool sound = found.status == fit_status::converged && !now.has_flat;
      return opinion{std::move(found), sound, now.effort + 1}; // the host ends with a pass to confirm
    }
  }

  [[nodiscard]] minimum with_counts(minimum found) const {
    found.passes = passes_;
    found.batches = batches_;
    return found;
  }

  resident_host& host_;
  resident_problem problem_;
  result_layout layout_;
  const fit_options& options_;
  std::size_t passes_ = 0;
  std::size_t batches_ = 0;
};

/// Nothing, unless the whole likelihood is on one device, needs no adaptive quadrature, and converges there.
inline std::optional<minimum> minimise_on_device(const likelihood& like, const fit_options& options) {
  return call_at(like, like.start(), [&](likelihood_state& state) -> std::optional<minimum> {
    evaluator& calls = state.calls();
    if (calls.groups().size() != 1 || state.others || like.parameters().empty()) return std::nullopt;
    resident_host* const host = calls.groups().front().runner().fusefit_resident_host();
    if (host == nullptr) return std::nullopt;
    const call_plan& plan = calls.call_for(pass_kind::hessian, like.settings().free).plan;
    if (!plan.is_all_tapes()) return std::nullopt;
    return resident_search{*host, resident_problem_of(calls, plan, state.point, options), plan.layout, options}
        .run();
  });
}

} // namespace fusefit::detail
