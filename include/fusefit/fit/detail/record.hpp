#pragma once

#include <fusefit/fit/detail/terrain.hpp>
#include <fusefit/fit/estimate.hpp>
#include <fusefit/fit/options.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// All that a fit_result holds.
struct fit_record {
  fit_status status = fit_status::converged;
  std::string message{};
  double nll = 0;
  double distance = 0;
  std::size_t passes = 0;
  std::size_t batches = 0;
  std::size_t events = 0;
  std::size_t dropped = 0;
  bool weighted = false;
  error_method errors = error_method::hessian;
  std::vector<parameter> all{};
  std::vector<estimate> estimates{}; ///< for each of `all`
  std::vector<parameter> free{};
  Eigen::MatrixXd covariance{};
  std::vector<double> nll_scales{};  ///< for each of `free`: what makes the NLL rise by 0.5 over its error
  std::vector<parameter> on_steps{}; ///< those that move a step
  std::vector<std::string> notes{};
  terrain around{};
};

} // namespace fusefit::detail
