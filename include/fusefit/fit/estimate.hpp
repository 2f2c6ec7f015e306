#pragma once

#include <string>

namespace fusefit {

/// A parameter as a fit left it.
struct estimate {
  std::string name{};         ///< the parameter's
  double value = 0;           ///< at the minimum, or wherever the fit ended
  double error = 0;           ///< 0 if fixed, infinite if unconstrained, NaN if the fit ended without a Hessian
  bool fixed = false;         ///< the fit did not vary it
  bool at_limit = false;      ///< it ended on a limit, so quote a profile interval or an upper limit for it
  bool unconstrained = false; ///< the data do not determine it, and the fit is not valid
};

/// A quantity that is derived from a fit.
struct measurement {
  double value = 0; ///< at the fitted parameters
  double error = 0; ///< one standard deviation, propagated linearly from their covariance
};

} // namespace fusefit
