// Discrete profiling: the choice among some models, such as shapes of a background, as one more nuisance parameter.
#pragma once

#include <fusefit/inference/profile.hpp>

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

namespace fusefit {

/// Likelihoods of the same data. Their NLL is the least of theirs, each with a penalty for its free parameters.
class alternatives {
public:
  /// No choice at all, so that a likelihood can stand wherever alternatives can.
  alternatives(const likelihood& only) : choices_{only} {} // NOLINT(google-explicit-constructor)

  /// Each free parameter adds `penalty` to its likelihood's NLL. Throws a usage_error unless all have the same data
  /// in the same order, and the same kind of NLL.
  explicit alternatives(std::vector<likelihood> choices, double penalty = 0.5);

  /// In the order in which they were given.
  [[nodiscard]] const std::vector<likelihood>& choices() const { return choices_; }
  /// For each free parameter.
  [[nodiscard]] double penalty() const { return penalty_; }

private:
  std::vector<likelihood> choices_;
  double penalty_ = 0;
};

/// A parameter as some alternatives measure it together. `plot` draws the profiles and their envelope. A blinded
/// parameter has none where they would reach one of its limits.
struct profile_envelope {
  parameter target;                  ///< which parameter
  std::vector<fit_result> fits{};    ///< one for each alternative
  std::vector<double> rises{};       ///< of each one's minimum above the lowest, with the penalties
  std::size_t best = 0;              ///< the alternative that has the lowest
  profile_bounds interval{};         ///< of the envelope; not valid if a fit that failed may have a say in it
  std::vector<profile_scan> scans{}; ///< above the lowest minimum; without points for a fit that is not valid
  profile_scan envelope{};           ///< the lowest of those at each value

  /// The interval, and a line for each alternative.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const profile_envelope& found) {
    return out << found.summary();
  }
};

/// Fits each alternative, and finds where the lowest of their profiles in `p` has risen by `rise`. Throws a
/// usage_error for weighted events, or if no fit is valid.
profile_envelope discrete_profile(const alternatives& models, const parameter& p, double rise = 0.5);

} // namespace fusefit
