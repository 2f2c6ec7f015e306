// Fresh starts, for an NLL that may have several minima.
#pragma once

#include <fusefit/fit/detail/scatter.hpp>
#include <fusefit/fit/detail/search.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Fewer starts are enough while they all agree. Where they do not, the lowest minimum may have a small basin.
struct start_counts {
  std::size_t while_agreed = 0;
  std::size_t most = 0;

  [[nodiscard]] constexpr std::size_t operator()(bool agreed) const { return agreed ? while_agreed : most; }
};

inline constexpr start_counts starts_of_fit{30, 100};
inline constexpr start_counts starts_of_profile{10, 60}; ///< for each of its points that matter
/// Minima whose NLLs are closer than this are the same.
inline constexpr double same_minimum = 1e-4;
/// One that is higher than this is no rival, and no sign of any.
inline constexpr double highest_rival = 15;

/// Rough errors at a minimum, if it is worth a search for others; else none.
///
/// It is where the limits say how far to search, and the events say little. So some parameter of a shape needs a
/// limit on each side; and its error must be a fair share of that range, or a species must be all but absent.
/// Yields and fractions alone have one minimum.
inline std::vector<double> errors_if_weak(const likelihood& like, const minimum& found) {
  constexpr std::size_t most_events = 20'000;
  const local_model& point = found.point;
  const auto range = [&](Eigen::Index p) { return like.parameters()[p].max() - like.parameters()[p].min(); };
  if (!point.usable || !point.exact || like.events() > most_events) return {};
  bool boxed = false;
  for (Eigen::Index p = 0; p < point.outer.rows(); ++p)
    boxed = boxed || (std::isfinite(range(p)) && !point.is_amount(p));
  if (!boxed) return {};

  const curvature_report report = invert(point.outer, point.outer, std::vector(point.x.size(), true));
  const double unit = like.state().events.nll_unit;
  std::vector<double> errors;
  bool weak = found.status != fit_status::converged || !report.complete();
  for (Eigen::Index p = 0; p < point.outer.rows(); ++p) {
    const double error = std::sqrt(unit * report.covariance(p, p));
    const double room = std::min(point.x[p] - like.parameters()[p].min(), like.parameters()[p].max() - point.x[p]);
    weak = weak || (point.is_amount(p) ? room <= 5 * error : range(p) <= 20 * error);
    errors.push_back(!report.unconstrained[p] ? error : (point.x[p] != 0 ? std::abs(point.x[p]) : 1));
  }
  return weak ? errors : std::vector<double>{};
}

/// Minimises from the likelihood's start, and where the minimum is weak from scattered ones too.
inline minimum lowest_minimum(const likelihood& like, const fit_options& options) {
  minimum best = minimise(like, options);
  if (best.status != fit_status::converged && best.status != fit_status::stalled) return best;
  terrain around{errors_if_weak(like, best)};
  if (!around.is_weak()) return best;

  scatter draw{around.errors};
  objective nll{like};
  const double same = same_minimum * nll.unit() + options.tolerance;
  std::vector<local_model> minima{best.point};
  const auto trips_of = [](const minimum& m) { return m.batches != 0 ? m.batches : m.passes; };
  std::size_t passes = best.passes;
  std::size_t round_trips = trips_of(best);
  for (std::size_t i = 0; i < starts_of_fit(minima.size() == 1); ++i) {
    minimum other = minimise(moved_to(like, draw(like, best.point.x)), options);
    passes += other.passes;
    round_trips += trips_of(other);
    if (other.status == fit_status::cancelled) {
      best.status = other.status;
      break;
    }
    if (other.status != fit_status::converged || other.point.nll > best.point.nll + highest_rival) continue;
    if (std::ranges::all_of(minima, [&](const local_model& m) { return std::abs(m.nll - other.point.nll) > same; }))
      minima.push_back(other.point);
    if (other.point.nll < best.point.nll + (best.status == fit_status::converged ? -same : same))
      best = std::move(other);
  }
  // Here even the last, short step of a descent changes the Hessian.
  if (local_model exact = nll(best.point.x, pass_kind::hessian); exact.usable) best.point = std::move(exact);
  for (const local_model& m : minima)
    if (const double rise = m.nll - best.point.nll; rise > same && rise < highest_rival / 2)
      around.rivals.push_back(m.x);
  if (const double rise = minima.front().nll - best.point.nll; rise > same) around.first_rise = rise;
  best.around = std::move(around);
  const std::size_t on_host = nll.passes() + draw.passes();
  best.passes = passes + on_host;
  if (best.batches != 0) best.batches = round_trips + on_host;
  return best;
}

} // namespace fusefit::detail
