#pragma once

#include <fusefit/model/detail/parameters.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace fusefit {

/// How a fit ended. Only `converged` is a valid fit.
enum class fit_status : std::uint8_t {
  converged,             ///< it found a minimum, and every check passed
  impossible_start,      ///< no point with a finite NLL and derivatives was found near the start
  pass_limit,            ///< max_passes ran out
  stalled,               ///< no step lowers the NLL, yet the distance to the minimum is above the tolerance
  cancelled,             ///< by the progress callback
  not_positive_definite, ///< the Hessian: some parameter is unconstrained
  negative_density,      ///< at the minimum, somewhere in the range
  doubtful,              ///< it converged, but its NLL or its errors cannot be trusted
};

/// The enumerator's own name, as summaries and JSON write it.
constexpr std::string_view to_string(fit_status status) {
  switch (status) {
  case fit_status::converged: return "converged";
  case fit_status::impossible_start: return "impossible_start";
  case fit_status::pass_limit: return "pass_limit";
  case fit_status::stalled: return "stalled";
  case fit_status::cancelled: return "cancelled";
  case fit_status::not_positive_definite: return "not_positive_definite";
  case fit_status::negative_density: return "negative_density";
  case fit_status::doubtful: return "doubtful";
  }
  return "unknown";
}

/// How the covariance is found. H is the Hessian of the NLL, w is the weight of an event, and its score s is the
/// gradient of its log density.
enum class error_method : std::uint8_t {
  automatic, ///< `sandwich` if any events have weights, else `hessian`
  hessian,   ///< H⁻¹, which is right for events without weights
  sandwich,  ///< H⁻¹ (Σ w² s sᵀ) H⁻¹, which is right with weights too
};

/// What the progress callback sees, before each step.
struct fit_progress {
  std::size_t passes = 0;           ///< over the events, so far
  double nll = 0;                   ///< at `values`
  double distance_to_minimum = 0;   ///< the estimated NLL still to be gained
  std::span<const double> values{}; ///< of the free parameters; valid only during the call
};

/// Where a fit starts, when it stops, and how it finds its errors.
struct fit_options {
  std::vector<setting> start{};  ///< such as `earlier.settings()`; a fixed parameter keeps its own value
  std::vector<setting> fixed{};  ///< parameters to hold at a value in this fit
  double tolerance = 1e-5;       ///< on the estimated distance to the minimum, in units of NLL
  std::size_t max_passes = 1000; ///< over the events, for a search from one start
  error_method errors = error_method::automatic; ///< how to find the covariance
  bool on_device = false; ///< keep the minimiser on the CUDA or OpenCL device, if the likelihood allows it
  std::function<bool(const fit_progress&)> progress{}; ///< returns false to cancel
};

} // namespace fusefit
