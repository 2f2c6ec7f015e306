// The search for a minimum: descents on the host or a device, and scans where the NLL is rough.
#pragma once

#include <fusefit/fit/detail/approach.hpp>
#include <fusefit/fit/detail/line_scan.hpp>
#include <fusefit/fit/detail/minimiser.hpp>
#include <fusefit/fit/detail/resident.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline opinion descend_once(objective& nll, const std::vector<double>& start, const fit_options& options,
                            tactics style) {
  const std::size_t before = nll.passes();
  descent down{nll, options, start, style};
  minimum found = down.run();
  const bool sound = found.status == fit_status::converged && down.ended_well();
  return {std::move(found), sound, nll.passes() - before};
}

inline minimum descend_twice(objective& nll, const std::vector<double>& start, const fit_options& options) {
  opinion first = descend_once(nll, start, options, {});
  if (!wants_second(first, nll.passes(), options)) return std::move(first.found);
  return better_of(std::move(first), descend_once(nll, start, options, second_tactics), options.tolerance);
}

/// As an endpoint nears an event of negative weight, the NLL falls without bound.
inline bool is_on_pole(const local_model& point, std::size_t p, roughness kind) {
  return kind == roughness::endpoint && point.outer(static_cast<Eigen::Index>(p), static_cast<Eigen::Index>(p)) < 0;
}

/// Takes turns: it scans along each rough parameter, and descends in the smooth ones from the dips that it finds.
class rough_search {
public:
  rough_search(objective& nll, const fit_options& options) : nll_(nll), options_(options) {}

  minimum run(std::vector<double> x) {
    constexpr std::size_t most_rounds = 30;
    for (std::size_t round = 0, idle = 0; round < most_rounds; ++round, x = best_.point.x) {
      const std::vector<roughness> before = std::exchange(kinds_, nll_.roughness_at(x));
      const auto rough = static_cast<std::size_t>(std::ranges::count_if(kinds_, is_rough));
      if (rough == 0) return descend_twice(nll_, x, options_);
      if (kinds_ != before) best_ = descend_from(x);
      const double start = best_.point.nll;
      for (std::size_t p = 0; p < x.size(); ++p)
        if (is_rough(kinds_[p]) && can_go_on()) scan(p, round % 2 == 0);
      idle = start - best_.point.nll < options_.tolerance ? idle + 1 : 0;
      best_.rough = kinds_;
      if (!can_go_on() || idle >= std::min<std::size_t>(rough, 2)) return best_;
    }
    best_.status = fit_status::stalled;
    return best_;
  }

  static bool is_rough(roughness kind) { return kind != roughness::none; }

private:
  [[nodiscard]] bool can_go_on() const {
    return best_.point.usable && best_.status != fit_status::cancelled && best_.status != fit_status::pass_limit;
  }

  minimum descend_from(const std::vector<double>& x) {
    for (std::size_t p = 0; p < x.size(); ++p)
      if (is_rough(kinds_[p])) nll_.hold(p, x[p]);
    minimum found = descent{nll_, options_, x, {}}.run();
    nll_.release_all();
    return found;
  }

  /// With `together`, those that move a kink follow as the smooth ones do.
  void scan(std::size_t p, bool together) {
    std::vector<bool> followers(kinds_.size());
    for (std::size_t i = 0; i < kinds_.size(); ++i)
      followers[i] = !best_.at_limit[i] && !nll_.is_on_limit(i, best_.point.x[i]) &&
                     kinds_[i] <= (together ? roughness::kink : roughness::none);
    const local_model origin = best_.point;
    for (const std::vector<double>& x : line_scan{nll_, origin, p, kinds_[p], followers, nll_.unit()}.dips()) {
      if (x == origin.x || !can_go_on()) continue;
      minimum found = descend_from(x);
      if (found.status == fit_status::cancelled) best_.status = found.status;
      if (found.point.usable && found.point.nll < best_.point.nll && !is_on_pole(found.point, p, kinds_[p]))
        best_ = std::move(found);
    }
  }

  objective& nll_;
  const fit_options& options_;
  std::vector<roughness> kinds_;
  minimum best_;
};

/// The search as far as derivatives can take it. They say nothing of a step, and near a kink they soon mislead.
inline minimum first_descent(const likelihood& like, objective& nll, fit_options options, roughness worst) {
  constexpr std::size_t most_rough_passes = 40;
  const std::vector<double> start = like.start();
  if (options.on_device && worst == roughness::none)
    if (auto found = minimise_on_device(like, options)) return *std::move(found);
  if (worst == roughness::none) {
    if (const auto near = approach(like, nll, options))
      if (opinion last = descend_once(nll, *near, options, {.first_pass = pass_kind::hessian, .confirms = false});
          last.sound || last.found.status == fit_status::cancelled)
        return std::move(last.found);
    return descend_twice(nll, start, options);
  }
  local_model point = possible_point_near(nll(start, pass_kind::outer), nll, options.max_passes);
  if (!point.usable) return {std::move(point), fit_status::impossible_start};
  if (worst >= roughness::step) return {std::move(point), fit_status::stalled};
  options.max_passes = std::min(options.max_passes, nll.passes() + most_rough_passes);
  return descent{nll, options, point.x, {}}.run();
}

inline roughness worst_at(const objective& nll, const std::vector<double>& x) {
  const std::vector<roughness> kinds = nll.roughness_at(x);
  return kinds.empty() ? roughness::none : std::ranges::max(kinds);
}

/// Where to go on with scans after the first descent, if anywhere. A step that has no height at the start leads
/// a descent astray, and shows itself only a little way off.
inline std::optional<std::vector<double>> rough_point(const objective& nll, std::vector<double> start,
                                                      roughness at_start, const minimum& found) {
  if (!found.point.usable || found.status == fit_status::cancelled) return std::nullopt;
  if (at_start != roughness::none || worst_at(nll, found.point.x) != roughness::none) return found.point.x;
  bool astray = found.status == fit_status::stalled;
  for (std::size_t p = 0; p < start.size(); ++p) {
    astray = astray || found.point.outer.diagonal()(static_cast<Eigen::Index>(p)) == 0;
    start[p] = nll.within_limits(p, start[p] + 1e-5 * (start[p] != 0 ? start[p] : 1));
  }
  if (astray && worst_at(nll, start) != roughness::none) return start;
  return std::nullopt;
}

inline minimum minimise(const likelihood& like, fit_options options) {
  if (!(options.tolerance > 0))
    throw usage_error(concat("fit_options::tolerance must be above 0, but is ", options.tolerance));
  objective nll{like};
  options.tolerance *= nll.unit();
  const roughness at_start = worst_at(nll, like.start());
  minimum found = first_descent(like, nll, options, at_start);
  const std::size_t on_device = found.batches != 0 ? found.passes : 0;
  if (const auto x = rough_point(nll, like.start(), at_start, found))
    if (minimum scanned = rough_search{nll, options}.run(*x); scanned.point.usable) found = std::move(scanned);
  found.passes = on_device + nll.passes() + nll.scanned();
  found.rough.resize(found.point.x.size());
  found.at_limit.resize(found.point.x.size());
  for (std::size_t p = 0; p < found.point.x.size(); ++p)
    if (nll.is_on_limit(p, found.point.x[p])) found.at_limit[p] = true;
  return found;
}

} // namespace fusefit::detail
