// Intervals, scans and contours from the NLL with the other parameters minimised, and the likelihood-ratio test.
#pragma once

#include <fusefit/fit/fit.hpp>
#include <fusefit/math/statistics.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit {

/// Binds as `auto [lower, upper]`. An end that the profile never reaches is the parameter's limit, or infinite.
struct profile_bounds {
  double lower = 0;
  double upper = 0;
  bool lower_at_limit = false;
  bool upper_at_limit = false;
  bool valid = true; ///< false if a minimisation on the way failed, or went below the fit's minimum

  template <std::size_t I>
  [[nodiscard]] double get() const {
    return I == 0 ? lower : upper;
  }
};

struct scan_point {
  double value = 0;
  double delta_nll = 0; ///< above the fit's minimum
  bool converged = false;
};

struct profile_scan {
  std::string name{};
  std::vector<scan_point> points{};
};

struct contour_point {
  double x = 0;
  double y = 0;
  bool at_limit = false;
};

struct profile_contour {
  std::string x_name{};
  std::string y_name{};
  double x_best = 0;
  double y_best = 0;
  double probability = 0;
  std::vector<contour_point> points{}; ///< once round, anticlockwise
  bool valid = true;
};

struct ratio_test {
  double statistic = 0; ///< twice the difference of the NLLs
  std::size_t degrees_of_freedom = 0;
  double p_value = 1;      ///< by Wilks' theorem
  double significance = 0; ///< the Gaussian sigmas whose two tails hold the p-value
};

namespace detail {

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

/// The NLL as a function of one or two parameters, minimised over the rest.
class profiler {
public:
  profiler(likelihood like, const fit_result& result, std::vector<parameter> targets)
      : like_(std::move(like)), result_(result), targets_(std::move(targets)) {
    demand_valid(result, "a profile");
    like_ = at_result(like_, result);
    for (const parameter& p : targets_) like_.fix(p);
    last_ = like_.start();
    // With weights the NLL's own scale is off by the ratio of the two variances.
    const Eigen::Index row = result_access::row_of(result, targets_.front());
    if (result.errors() == error_method::sandwich)
      scale_ = result_access::record(result).inverse_hessian(row, row) / result.covariance()(row, row);
  }

  /// Starts from the last point's minimum, and if that fails from the fit's.
  scan_point at(const std::vector<double>& values) {
    for (std::size_t i = 0; i < targets_.size(); ++i) like_.set(targets_[i], values[i]);
    const fit_options options{.tolerance = 1e-6};
    likelihood warm = like_;
    for (std::size_t i = 0; i < last_.size(); ++i) warm.set(like_.parameters()[i], last_[i]);
    minimum found = minimise(warm, options);
    if (found.status != fit_status::converged)
      if (minimum cold = minimise(like_, options);
          cold.status == fit_status::converged || cold.point.nll < found.point.nll)
        found = std::move(cold);
    if (found.status == fit_status::converged) last_ = found.point.x;
    return {values.front(), scale_ * (found.point.nll - result_.nll()), found.status == fit_status::converged};
  }

  struct crossing {
    std::vector<double> values;
    bool at_limit = false;
    bool valid = true;
  };

  /// Where the NLL has risen by `rise` along a ray from the minimum; `direction` is the step that a parabola needs.
  crossing cross(const std::vector<double>& direction, double rise) {
    last_ = like_.start();
    double room = 1e9;
    for (std::size_t i = 0; i < targets_.size(); ++i)
      if (direction[i] != 0)
        room =
            std::min(room, ((direction[i] < 0 ? targets_[i].min() : targets_[i].max()) - best(i)) / direction[i]);

    // The square root of the rise is nearly straight along the ray, so the secant method needs few steps.
    interval bracket{0, infinity};
    std::pair<double, double> previous{0, 0};
    double t = std::min(1.0, room);
    for (int step = 0; step < 100; ++step) {
      const scan_point point = at(along(direction, t));
      if (point.delta_nll < -0.01) break;
      const double root = std::sqrt(std::max(0.0, point.delta_nll / rise));
      if (std::abs(root - 1) < 1e-5) return {along(direction, t), false, point.converged};
      if (root < 1 && t == room) return {along(direction, infinity), true, point.converged};
      (root < 1 ? bracket.lo : bracket.hi) = t;
      if (bracket.width() < 1e-9 * t) return {along(direction, t), false, true}; // a wall of impossible points
      const double secant = t + (1 - root) * (t - previous.first) / (root - previous.second);
      previous = {t, root};
      const interval allowed{bracket.lo, std::min(bracket.hi, 4 * t)};
      t = std::min(room, secant > allowed.lo && secant < allowed.hi && step % 8 != 7 ? secant : allowed.middle());
    }
    return {along(direction, t), false, false};
  }

private:
  [[nodiscard]] double best(std::size_t i) const { return result_[targets_[i]].value; }

  /// An infinite `t` gives the point at which the ray meets a limit.
  [[nodiscard]] std::vector<double> along(const std::vector<double>& direction, double t) const {
    const auto limit = [&](std::size_t i) { return direction[i] < 0 ? targets_[i].min() : targets_[i].max(); };
    const auto reach = [&](std::size_t i) {
      return direction[i] == 0 ? infinity : (limit(i) - best(i)) / direction[i];
    };
    for (std::size_t i = 0; i < targets_.size(); ++i) t = std::min(t, reach(i));
    std::vector<double> values;
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      const double moved = direction[i] == 0 ? best(i) : (t == reach(i) ? limit(i) : best(i) + t * direction[i]);
      values.push_back(std::clamp(moved, targets_[i].min(), targets_[i].max()));
    }
    return values;
  }

  likelihood like_;
  const fit_result& result_;
  std::vector<parameter> targets_;
  std::vector<double> last_;
  double scale_ = 1;
};

inline void demand_probability(double p, double above, const char* what) {
  if (!(p > above && p < 1)) throw usage_error(concat(what, " must lie between ", above, " and 1, but is ", p));
}

} // namespace detail

/// Where the profiled NLL has risen by `rise`. For a weighted fit the NLL is first scaled to agree with the errors.
inline profile_bounds profile_interval(const likelihood& like, const fit_result& result, const parameter& p,
                                       double rise = 0.5) {
  if (!(rise > 0 && std::isfinite(rise)))
    throw usage_error(detail::concat("the rise of a profile interval must be above 0, but is ", rise));
  detail::profiler profile{like, result, {p}};
  const double step = std::sqrt(2 * rise) * result[p].error;
  const auto lower = profile.cross({-step}, rise);
  const auto upper = profile.cross({step}, rise);
  return {lower.values.front(), upper.values.front(), lower.at_limit, upper.at_limit, lower.valid && upper.valid};
}

/// The one-sided upper limit from the profile: at 95 %, where twice the NLL has risen by 2.71. NaN if it fails.
inline double upper_limit(const likelihood& like, const fit_result& result, const parameter& p,
                          double confidence = 0.95) {
  detail::demand_probability(confidence, 0.5, "the confidence of an upper limit");
  const double chi_square = detail::chi_square_at_tail(std::log(2 * (1 - confidence)), 1);
  const auto found =
      detail::profiler{like, result, {p}}.cross({std::sqrt(chi_square) * result[p].error}, chi_square / 2);
  return found.valid ? found.values.front() : detail::not_a_number;
}

/// The profile at each of these values.
inline profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p,
                         const std::vector<double>& values) {
  detail::profiler profile{like, result, {p}};
  profile_scan curve{.name = p.name()};
  for (const double value : values) curve.points.push_back(profile.at({value}));
  return curve;
}

/// The profile at 41 values within three errors of the minimum, and within the limits.
inline profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p) {
  detail::demand_valid(result, "a scan");
  const double lo = std::max(p.min(), result[p].value - 3 * result[p].error);
  const double hi = std::min(p.max(), result[p].value + 3 * result[p].error);
  std::vector<double> values;
  for (int i = 0; i <= 40; ++i) values.push_back(std::lerp(lo, hi, i / 40.0));
  return scan(like, result, p, values);
}

struct contour_options {
  double probability = 0.6826894921370859; ///< that the region holds both true values
  std::size_t points = 48;
};

/// The joint confidence region of two parameters, found along rays from the minimum.
inline profile_contour contour(const likelihood& like, const fit_result& result, const parameter& x,
                               const parameter& y, const contour_options& options = {}) {
  detail::demand_probability(options.probability, 0, "the probability of a contour");
  if (x == y || options.points < 3)
    throw usage_error("a contour needs two different parameters and at least three points");
  if (result.errors() == error_method::sandwich)
    throw usage_error("a weighted NLL gives no contour with the right coverage: use the covariance");
  detail::profiler profile{like, result, {x, y}};
  const double rise = -std::log1p(-options.probability);
  const double rho = result.correlation(x, y);
  profile_contour curve{x.name(), y.name(), result[x].value, result[y].value, options.probability};
  for (std::size_t i = 0; i < options.points; ++i) {
    const double angle = 2 * detail::pi * static_cast<double>(i) / static_cast<double>(options.points);
    const double u = std::sqrt(2 * rise) * std::cos(angle);
    const double v = std::sqrt(2 * rise) * std::sin(angle);
    const auto found =
        profile.cross({result[x].error * u, result[y].error * (rho * u + std::sqrt(1 - rho * rho) * v)}, rise);
    curve.points.push_back({found.values[0], found.values[1], found.at_limit});
    curve.valid = curve.valid && found.valid;
  }
  return curve;
}

/// Tests a null hypothesis against a wider one that contains it, both fitted to the same events.
inline ratio_test likelihood_ratio_test(const fit_result& null, const fit_result& wider) {
  detail::demand_valid(null, "a likelihood-ratio test");
  detail::demand_valid(wider, "a likelihood-ratio test");
  if (null.events() != wider.events())
    throw usage_error(detail::concat("the two fits have ", null.events(), " and ", wider.events(), " events"));
  if (null.errors() == error_method::sandwich || wider.errors() == error_method::sandwich)
    throw usage_error("Wilks' theorem does not hold for a weighted NLL");
  if (wider.parameters().size() <= null.parameters().size())
    throw usage_error("the second fit must have more free parameters than the first");
  const double statistic = 2 * (null.nll() - wider.nll());
  if (statistic < -0.01)
    throw usage_error(
        "the wider fit has the higher NLL: it does not contain the null hypothesis, or missed its minimum");
  const std::size_t degrees = wider.parameters().size() - null.parameters().size();
  const double log_p = detail::log_chi_square_tail(statistic, degrees);
  return {statistic, degrees, std::exp(log_p), std::sqrt(detail::chi_square_at_tail(log_p, 1))};
}

} // namespace fusefit

template <>
struct std::tuple_size<fusefit::profile_bounds> : std::integral_constant<std::size_t, 2> {};

template <std::size_t I>
struct std::tuple_element<I, fusefit::profile_bounds> {
  using type = double;
};
