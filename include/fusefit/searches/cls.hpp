// Upper limits by the CLs method, with the bounded statistic q-tilde.
#pragma once

#include <fusefit/searches/options.hpp>

#include <array>
#include <ostream>
#include <string>
#include <vector>

namespace fusefit {

/// What is expected without a signal: at -2 and -1 sigma, the median, and at +1 and +2 sigma.
using expected_band = std::array<measurement, 5>;

/// The test of one strength, whose p-value is CLs+b.
struct cls_point : hypothesis_test {
  measurement clb{};        ///< the chance of a statistic that is at least as large without a signal
  measurement cls{};        ///< the p-value over that
  expected_band expected{}; ///< of CLs
};

/// An upper limit, which `plot` draws. Errors come from the number of toys, and are 0 without any.
struct cls_result : search_report {
  double confidence = 0;           ///< such as 0.95
  measurement observed{};          ///< the strength at which CLs falls to 1 - confidence; NaN if it never does
  expected_band expected{};        ///< of that limit
  std::vector<cls_point> points{}; ///< by rising strength

  /// A line for each limit, then the notes.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const cls_result& limit) { return out << limit.summary(); }
};

/// The observed and the expected upper limit on a strength. Throws a usage_error for weighted events.
cls_result cls_limit(const alternatives& like, const parameter& strength, const search_options& options = {});

/// Upper limits at many masses, which `plot` draws.
struct limit_curve : search_report {
  std::string mass_name{};          ///< of the scanned parameter
  std::vector<double> masses{};     ///< its values
  std::vector<cls_result> limits{}; ///< one for each of those; asymptotic ones have points only at `options.values`

  /// A line for each mass, then the notes.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const limit_curve& curve) { return out << curve.summary(); }
};

/// cls_limit with `mass`, or any other parameter, held at each of some rising values.
limit_curve limit_scan(const alternatives& like, const parameter& strength, const parameter& mass,
                       const std::vector<double>& masses, const search_options& options = {});

} // namespace fusefit
