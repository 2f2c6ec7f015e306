// From where a minimiser stopped to a result: the errors, and whether it is valid.
#pragma once

#include <fusefit/fit/covariance.hpp>
#include <fusefit/fit/result.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline std::string why_it_stopped(const likelihood& like, const minimum& found) {
  switch (found.status) {
  case fit_status::impossible_start: {
    const std::string fault = like.explain();
    return fault.empty() ? "the derivatives are not finite at the start" : fault;
  }
  case fit_status::pass_limit: return concat("no minimum after ", found.passes, " passes");
  case fit_status::stalled:
    return "no step lowers the NLL; the minimum may lie on a kink, or at the edge of the possible points";
  case fit_status::cancelled: return "the progress callback asked to stop";
  default: return {};
  }
}

/// Fills in the errors. Returns the parameters that have none.
inline std::vector<parameter> add_errors(fit_record& record, const likelihood& like, const local_model& point) {
  const std::vector<std::size_t>& free = likelihood_access::free(like);
  std::vector<bool> at_limit;
  at_limit.reserve(free.size());
  for (const std::size_t p : free) at_limit.push_back(record.estimates[p].at_limit);
  const curvature_report report = covariance_at(point, at_limit);
  record.covariance = record.inverse_hessian = report.covariance;
  if (record.errors == error_method::sandwich) {
    objective nll{like};
    record.covariance = sandwich(report.covariance, nll(point.x, pass_kind::variance).outer);
    ++record.passes;
    record.batches += record.batches != 0 ? 1 : 0;
  }
  std::vector<parameter> loose;
  for (std::size_t i = 0; i < free.size(); ++i) {
    double& variance = record.covariance(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(i));
    // No event has a score for a yield that none belongs to.
    if (variance == 0 && at_limit[i])
      variance = report.covariance(static_cast<Eigen::Index>(i), static_cast<Eigen::Index>(i));
    estimate& e = record.estimates[free[i]];
    e.unconstrained = report.unconstrained[i] || !(variance > 0 && variance < infinity);
    if (e.unconstrained) {
      variance = infinity;
      loose.push_back(record.free[i]);
    }
    e.error = std::sqrt(variance);
  }
  return loose;
}

inline fit_result judge(const likelihood& like, const minimum& found, error_method errors) {
  const auto size = static_cast<Eigen::Index>(found.point.x.size());
  if (errors == error_method::automatic) errors = like.weighted() ? error_method::sandwich : error_method::hessian;
  fit_record record{.status = found.status,
                    .message = why_it_stopped(like, found),
                    .nll = found.point.nll,
                    .distance = found.distance,
                    .passes = found.passes,
                    .batches = found.batches,
                    .events = like.events(),
                    .dropped = like.dropped(),
                    .weighted = like.weighted(),
                    .errors = errors,
                    .all = like.all_parameters(),
                    .free = like.parameters(),
                    .covariance = Eigen::MatrixXd::Constant(size, size, not_a_number)};
  for (std::size_t p = 0; p < record.all.size(); ++p)
    record.estimates.push_back(
        {.name = record.all[p].name(), .value = likelihood_access::values(like)[p], .fixed = true});
  for (std::size_t i = 0; i < record.free.size(); ++i) {
    const double x = found.point.x[i];
    const parameter& p = record.free[i];
    record.estimates[likelihood_access::free(like)[i]] = {
        .name = p.name(), .value = x, .error = not_a_number, .at_limit = x <= p.min() || x >= p.max()};
  }
  if (!found.point.usable) return fit_result{std::move(record)};

  const std::vector<parameter> loose =
      found.point.exact ? add_errors(record, like, found.point) : std::vector<parameter>{};
  const std::string negative = likelihood_access::at(like, found.point.x, [](likelihood_state& state) {
    return state.from_any_process(state.find_negative(state.calls(), state.parts, state.point));
  });
  const auto add_fault = [&](fit_status status, const std::string& why) {
    if (record.status == fit_status::converged) record.status = status;
    record.message += (record.message.empty() ? "" : "; ") + why;
  };
  if (!negative.empty()) add_fault(fit_status::negative_density, negative);
  if (!loose.empty())
    add_fault(fit_status::not_positive_definite, concat("the data leave ", quoted_names(loose), " unconstrained"));
  if (record.status == fit_status::converged || record.status == fit_status::cancelled)
    return fit_result{std::move(record)};

  // What may have led to the failure.
  if (like.events() == 0 && like.dropped() != 0)
    add_fault(record.status, concat("all ", like.dropped(), " events were outside the range"));
  if (const std::string fault = like.explain(); !fault.empty())
    add_fault(record.status, "the start was impossible: " + fault);
  return fit_result{std::move(record)};
}

} // namespace fusefit::detail
