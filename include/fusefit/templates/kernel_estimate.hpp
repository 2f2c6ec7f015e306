// A smooth density from a sample: the sum of a Gaussian, or kernel, around each event.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <cstdint>
#include <vector>

namespace fusefit {

/// The ends of a sample's range at which kernels are reflected. Without that, an estimate sags towards an end.
enum class mirror_at : std::uint8_t {
  neither, ///< for a density that falls to 0 at both ends
  lower,   ///< only the lower end
  upper,   ///< only the upper end
  both,    ///< for a density that is level at both ends
};

/// The kernels of an estimate. A list has one entry for each observable, or one for all.
struct kernel_options {
  bool adaptive = true;            ///< each kernel's width goes as one over the root of the density at its event
  double scale = 1;                ///< multiplies every width; more is smoother
  std::vector<double> widths{};    ///< standard deviations; if empty, from the sample by Silverman's rule
  std::vector<mirror_at> mirror{}; ///< neither end, if empty
  bool clip_negative = false;      ///< a sum that negative weights take below 0 counts as 0, and is no error
};

/// The kernel estimate of a sample's density in one to three observables. It is tabulated now, so the cost of a
/// call does not depend on the sample's size. It is never below 1e-12 of its mean.
///
/// Throws data_error for a sample that gives no density or no width, and model_error for options that make no sense
/// or kernels too narrow to tabulate.
pdf kernel_estimate(const std::vector<observable>& over, const dataset& sample, const kernel_options& options = {});

/// The same in one observable.
pdf kernel_estimate(const observable& x, const dataset& sample, const kernel_options& options = {});

namespace detail {
/// An estimate from its table: the coefficients of cubic B-splines, with some breaks along each observable.
pdf tabulated_estimate(const std::vector<observable>& over, const std::vector<lookup_table>& breaks,
                       lookup_table coefficients);
} // namespace detail

} // namespace fusefit
