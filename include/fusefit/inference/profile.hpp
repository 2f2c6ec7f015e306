// Intervals, scans and contours from the NLL with the other parameters minimised, and the likelihood-ratio test.
#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <cstddef>
#include <string>
#include <tuple>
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

/// Where the profiled NLL has risen by `rise`. For a weighted fit the NLL is first scaled to agree with the errors.
profile_bounds profile_interval(const likelihood& like, const fit_result& result, const parameter& p,
                                double rise = 0.5);

/// The one-sided upper limit from the profile: at 95 %, where twice the NLL has risen by 2.71. NaN if it fails.
double upper_limit(const likelihood& like, const fit_result& result, const parameter& p, double confidence = 0.95);

/// The profile at each of these values.
profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p,
                  const std::vector<double>& values);

/// The profile at 41 values within three errors of the minimum, and within the limits.
profile_scan scan(const likelihood& like, const fit_result& result, const parameter& p);

struct contour_options {
  double probability = 0.6826894921370859; ///< that the region holds both true values
  std::size_t points = 48;
};

/// The joint confidence region of two parameters, found along rays from the minimum.
profile_contour contour(const likelihood& like, const fit_result& result, const parameter& x, const parameter& y,
                        const contour_options& options = {});

/// Tests a null hypothesis against a wider one that contains it, both fitted to the same events.
ratio_test likelihood_ratio_test(const fit_result& null, const fit_result& wider);

} // namespace fusefit

template <>
struct std::tuple_size<fusefit::profile_bounds> : std::integral_constant<std::size_t, 2> {};

template <std::size_t I>
struct std::tuple_element<I, fusefit::profile_bounds> {
  using type = double;
};
