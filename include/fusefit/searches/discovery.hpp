// The significance of an excess.
#pragma once

#include <fusefit/searches/options.hpp>

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

namespace fusefit {

/// How strongly the data reject the absence of a signal. It is one-sided: a deficit is no evidence.
struct discovery_test : search_report {
  /// The Gaussian sigmas beyond which one tail holds the p-value. From the asymptotic formulae it is negative for a
  /// deficit, if the strength's limits let it fall that low.
  double significance = 0;
  measurement p_value{};  ///< with its error from the number of toys
  double expected = 0;    ///< the median significance, if the strength were `search_options::signal`
  double best = 0;        ///< the strength that fits best
  hypothesis_test test{}; ///< of no signal, with the statistic q0

  /// A line for each number, then the notes.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const discovery_test& found) { return out << found.summary(); }
};

/// Tests the absence of a signal. Throws a usage_error for weighted events.
discovery_test discovery(const alternatives& like, const parameter& strength, const search_options& options = {});

/// A search for a signal at many masses, which `plot` draws.
struct discovery_curve : search_report {
  std::string mass_name{};             ///< of the scanned parameter
  std::vector<double> masses{};        ///< its values
  std::vector<discovery_test> local{}; ///< one for each of those
  std::size_t best = 0;                ///< the place of the largest excess among them
  measurement global_p_value{};        ///< the chance of one as large at any of the masses, without a signal
  double global_significance = 0;      ///< the same in sigmas, and never below 0

  /// The largest excess, then the notes.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const discovery_curve& found) {
    return out << found.summary();
  }
};

/// Tests the absence of a signal with `mass`, or any other parameter, held at each of some rising values. Without
/// `options.toys`, the global p-value is extrapolated from 100 toys by the method of Gross and Vitells.
discovery_curve discovery_scan(const alternatives& like, const parameter& strength, const parameter& mass,
                               const std::vector<double>& masses, const search_options& options = {});

} // namespace fusefit
