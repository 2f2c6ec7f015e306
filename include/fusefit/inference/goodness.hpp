// Goodness of fit along one observable.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/compose.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace fusefit {

/// How chi_square bins the events, and counts its degrees of freedom.
struct chi_square_options {
  std::size_t bins = 50;          ///< of equal width
  std::vector<observable> cuts{}; ///< narrower windows of the other observables
  /// Degrees of freedom that the fit used up. By default, the free parameters that the projection depends on.
  std::optional<std::size_t> fitted{};
};

/// How well binned events agree with a fitted model.
struct chi_square_test {
  double statistic = 0; ///< the chi-square itself
  std::size_t degrees_of_freedom =
      0;              ///< the bins less the fitted parameters, and less one for a model without yields
  double p_value = 1; ///< the chance of a larger statistic; approximate after an unbinned fit
};

/// How well unbinned events agree with a model.
struct kolmogorov_test {
  double distance = 0; ///< the largest difference of the two distribution functions
  double p_value = 1;  ///< for a model that was not fitted to these events; too high for one that was
};

/// The binned likelihood-ratio chi-square along `x`, 2 Σ (μ - n + n ln(n / μ)), for bins that hold n events and
/// expect μ. With weights it is Σ (Σw - μ)² / V, where V is the variance that the model expects of a bin, and
/// sparse bins are joined.
chi_square_test chi_square(const any_model& model, const dataset& data, const fit_result& result,
                           const observable& x, const chi_square_options& options = {});

/// The largest difference between the distribution functions of the events and the model.
kolmogorov_test kolmogorov_smirnov(const any_model& model, const dataset& data, const fit_result& result,
                                   const observable& x, const std::vector<observable>& cuts = {});

} // namespace fusefit
