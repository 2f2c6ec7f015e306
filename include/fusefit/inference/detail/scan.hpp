// A profile at many values, and what of it may be shown.
#pragma once

#include <fusefit/inference/detail/at_result.hpp>
#include <fusefit/inference/profile.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Curves show a blinded parameter as its distance from the best value.
inline double shown_origin(const fit_result& result, const parameter& p) {
  return p.blinded() ? result[p].value : 0;
}
inline std::string shown_name(const parameter& p) {
  return p.blinded() ? p.name() + " - best value (blinded)" : p.name();
}

/// A curve that ends on a limit would show how far a blinded value is from that.
inline bool shows_limit(const parameter& p, interval range) {
  return p.blinded() && (range.lo <= p.min() || range.hi >= p.max());
}

[[noreturn]] inline void refuse_to_unblind(const parameter& p) {
  throw usage_error(concat("the curve of '", p.name(),
                           "' would reach one of its limits, and so unblind it: declare it without that limit"));
}

/// Walks out from the minimum to each side, and then passes any lower branch from point to point, both ways.
inline std::vector<visit> visit_all(profiler& profile, const std::vector<double>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return values[i]; });
  const auto first_above = static_cast<std::size_t>(
      std::ranges::count_if(values, [&](double value) { return value < profile.best().at.front(); }));
  std::vector<visit> points(values.size());
  const visit* nearby = nullptr;
  const auto go_to = [&](std::size_t k) {
    visit& point = points[order[k]] = profile.follow({values[order[k]]}, *nearby);
    profile.explore(point, shared_effort);
    if (point.converged) nearby = &point;
  };
  nearby = &profile.best();
  for (std::size_t k = first_above; k < order.size(); ++k) go_to(k);
  nearby = &profile.best();
  for (std::size_t k = first_above; k-- > 0;) go_to(k);
  const auto pass_on = [&](std::size_t from, std::size_t to) {
    if (!profile.is_settled(points[order[to]])) profile.improve(points[order[to]], points[order[from]].others);
  };
  for (std::size_t k = 1; k < order.size(); ++k) pass_on(k - 1, k);
  for (std::size_t k = order.size(); k-- > 1;) pass_on(k, k - 1);
  return points;
}

inline std::vector<double> scan_values(interval range) {
  std::vector<double> values;
  for (int i = 0; i <= 40; ++i) values.push_back(std::lerp(range.lo, range.hi, i / 40.0));
  return values;
}

/// Its points have the distances of the values from `origin`.
inline profile_scan scan_at(const likelihood& like, const fit_result& result, const parameter& p,
                            const std::vector<double>& values, double origin) {
  profiler profile = profiler_of(like, result, {p});
  profile_scan curve{.name = shown_name(p)};
  for (const visit& point : visit_all(profile, values))
    curve.points.push_back({point.at.front() - origin, point.rise, point.converged});
  return curve;
}

} // namespace fusefit::detail
