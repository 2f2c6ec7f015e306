// Intervals, scans and contours from the NLL with the other parameters minimised, and the likelihood-ratio test.
#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <cstddef>
#include <string>
#include <tuple>
#include <vector>

namespace fusefit {

/// The interval in which a profile, the NLL minimised over all other parameters, stays below some level. It binds
/// as `auto [lower, upper]`. An end that the profile never reaches is the parameter's limit, or infinite.
struct profile_bounds {
  double lower = 0;            ///< a value of the parameter, not an offset from the best one
  double upper = 0;            ///< likewise
  bool lower_at_limit = false; ///< the profile did not reach the level on that side
  bool upper_at_limit = false; ///< likewise
  bool valid = true;           ///< false if a minimisation on the way failed, or went below the fit's minimum

  /// `lower` for 0 and `upper` for 1, as structured bindings ask for them.
  template <std::size_t I>
  [[nodiscard]] double get() const {
    return I == 0 ? lower : upper;
  }
};

/// The profile at one value of its parameter.
struct scan_point {
  double value = 0;       ///< at which the parameter was held
  double delta_nll = 0;   ///< above the fit's minimum
  bool converged = false; ///< if not, `delta_nll` may be too high
};

/// A profile as a curve, which `plot` draws. Of a blinded parameter it has the distances from the best value.
struct profile_scan {
  std::string name{};               ///< the parameter's
  std::vector<scan_point> points{}; ///< one for each value that was asked for
};

/// A point on the edge of a confidence region.
struct contour_point {
  double x = 0;          ///< the first parameter
  double y = 0;          ///< the second
  bool at_limit = false; ///< the edge here is a parameter's limit, which cuts the region off
};

/// The edge of a joint confidence region of two parameters, which `plot` draws. Of a blinded parameter it has the
/// distances from the best value.
struct profile_contour {
  std::string x_name{};                ///< of the first parameter
  std::string y_name{};                ///< of the second
  double x_best = 0;                   ///< the first one's value at the fit's minimum
  double y_best = 0;                   ///< the second one's
  double probability = 0;              ///< that such a region holds both true values
  std::vector<contour_point> points{}; ///< once round, anticlockwise
  bool valid = true; ///< false if the profile could not be followed, or a ray crosses the edge again
};

/// How strongly the events prefer a wider hypothesis to a null one. It is two-sided: a deficit counts as an excess
/// does.
struct ratio_test {
  double statistic = 0;               ///< twice the difference of the NLLs
  std::size_t degrees_of_freedom = 0; ///< the free parameters that the wider fit has in addition
  double p_value = 1;                 ///< by Wilks' theorem
  double significance = 0;            ///< the Gaussian sigmas whose two tails hold the p-value
};

/// Where the profile has risen by `rise`: 0.5 for one sigma, 2 for two. The result must be a valid fit of `like` in
/// which `p` was free, as for all profiles; otherwise a usage_error. For a weighted fit the NLL is first scaled to
/// agree with the errors.
profile_bounds profile_interval(const likelihood& like, const fit_result& result, const parameter& p,
                                double rise = 0.5);

/// The one-sided upper limit from the profile: at 95 %, where twice the NLL has risen by 2.71. NaN if it fails.
double upper_limit(const likelihood& like, const fit_result& result, const parameter& p, double confidence = 0.95);

/// The profile at each of these values; of a blinded parameter, at these distances from the best value.
profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p,
                  const std::vector<double>& values);

/// The profile at 41 values within three errors of the minimum, and within the limits.
profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p);

/// Which region contour finds, and how finely.
struct contour_options {
  double probability = 0.6826894921370859; ///< that the region holds both true values
  std::size_t points = 48;                 ///< three or more
};

/// The joint confidence region of two parameters, found along rays from the minimum. A weighted fit is refused.
profile_contour contour(const likelihood& like, const fit_result& result, const parameter& x, const parameter& y,
                        const contour_options& options = {});

/// Tests a null hypothesis against a wider one that contains it. Both must be valid fits to the same events,
/// without weights; otherwise a usage_error.
ratio_test likelihood_ratio_test(const fit_result& null, const fit_result& wider);

} // namespace fusefit

/// @cond
template <>
struct std::tuple_size<fusefit::profile_bounds> : std::integral_constant<std::size_t, 2> {};

template <std::size_t I>
struct std::tuple_element<I, fusefit::profile_bounds> {
  using type = double;
};
/// @endcond
