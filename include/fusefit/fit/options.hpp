#pragma once

#include <fusefit/model/parameter.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace fusefit {

enum class fit_status : std::uint8_t {
  converged,
  impossible_start,      ///< no point with a finite NLL and derivatives was found near the start
  pass_limit,            ///< max_passes ran out
  stalled,               ///< no step lowers the NLL, yet the distance to the minimum is above the tolerance
  cancelled,             ///< by the progress callback
  not_positive_definite, ///< the Hessian: some parameter is unconstrained
  negative_density,      ///< at the minimum, somewhere in the range
  doubtful,              ///< it converged, but its NLL or its errors cannot be trusted
};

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

namespace detail {

inline std::optional<fit_status> status_named(std::string_view name) {
  for (auto number = std::uint8_t{0}; number <= static_cast<std::uint8_t>(fit_status::doubtful); ++number)
    if (to_string(static_cast<fit_status>(number)) == name) return static_cast<fit_status>(number);
  return std::nullopt;
}

} // namespace detail

enum class error_method : std::uint8_t {
  automatic, ///< `sandwich` if any events have weights, else `hessian`
  hessian,   ///< H⁻¹
  sandwich,  ///< H⁻¹ (Σ w² s sᵀ) H⁻¹
};

/// What the progress callback sees, before each step.
struct fit_progress {
  std::size_t passes = 0;
  double nll = 0;
  double distance_to_minimum = 0;
  std::span<const double> values{}; ///< of the free parameters
};

struct fit_options {
  std::vector<setting> start{}; ///< such as `earlier.settings()`; a fixed parameter keeps its own value
  std::vector<setting> fixed{}; ///< parameters to hold at a value in this fit
  double tolerance = 1e-5;      ///< on the estimated distance to the minimum, in units of NLL
  std::size_t max_passes = 1000;
  error_method errors = error_method::automatic;
  bool on_device = false; ///< keep the minimiser on the OpenCL device, if the likelihood allows it
  std::function<bool(const fit_progress&)> progress{}; ///< returns false to cancel
};

} // namespace fusefit
