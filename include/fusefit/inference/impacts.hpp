// What a fit has made of its nuisance parameters, and what each of them does to the parameter of interest.
#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace fusefit {

/// One nuisance parameter of a fit.
struct impact {
  std::string name{}; ///< the nuisance parameter's
  /// How far the fit has moved its constrained quantity, with the fitted error, both in the constraint's sigmas.
  /// Empty if it is blinded, or unless just one constraint is on it alone.
  std::optional<measurement> pull{};
  double up = 0;   ///< the shift of the parameter of interest, with this one held at the upper end of its interval
  double down = 0; ///< and at the lower end
  bool valid = true; ///< false if that interval, or a fit at one of its ends, failed
};

/// The nuisance parameters of a fit, which `plot` draws.
struct impact_table {
  std::string name{};            ///< of the parameter of interest
  double error = 0;              ///< its whole error
  std::vector<impact> impacts{}; ///< the largest first

  /// A line for each nuisance parameter.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const impact_table& table) { return out << table.summary(); }
};

/// The pull of every other free parameter, and its impact on `p`. The result must be a valid fit of `like`.
impact_table impacts(const likelihood& like, const fit_result& result, const parameter& p);

} // namespace fusefit
