// The decay time of a particle that may mix, as a detector measures it.
#pragma once

#include <fusefit/model/compose.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace fusefit {

/// At which true times a decay can happen.
enum class decay_sides : std::uint8_t {
  positive, ///< from 0 on
  negative, ///< up to 0
  both,     ///< as for the difference of two decay times
};

/// exp(-|t| / tau) (cosh cosh(delta_gamma t / 2) + sinh sinh(delta_gamma t / 2) + cos cos(delta_m t) + sin
/// sin(delta_m t)).
struct decay_rate {
  expression tau;                            ///< the mean lifetime, above 0
  expression delta_gamma = 0.0;              ///< the difference of the widths, smaller in size than 2 / tau
  expression delta_m = 0.0;                  ///< the angular frequency of the oscillation
  expression cosh = 1.0;                     ///< the coefficient of the hyperbolic cosine
  expression sinh = 0.0;                     ///< that of the hyperbolic sine
  expression cos = 0.0;                      ///< that of the cosine
  expression sin = 0.0;                      ///< that of the sine
  decay_sides sides = decay_sides::positive; ///< elsewhere the rate is 0
};

/// How a measured time differs from the true one: not at all, by a Gaussian, or by one of several.
class resolution {
public:
  /// None.
  resolution() : resolution(0.0, 0.0) {}
  /// A Gaussian. Its mean and width may depend on other observables. A width of the number 0 leaves only the bias.
  resolution(const expression& bias, const expression& sigma) : parts_{{1.0, bias, sigma}} {}
  /// A `fraction` of one, and the rest of another.
  resolution(const expression& fraction, const resolution& first, const resolution& rest);

  /// @cond
  struct part {
    expression share, bias, sigma;
  };
  explicit resolution(std::vector<part> parts) : parts_(std::move(parts)) {}
  [[nodiscard]] const std::vector<part>& parts() const { return parts_; }
  /// @endcond

private:
  std::vector<part> parts_;
};

/// A decay rate convolved with a resolution, as a density in the time, which comes first, and in the other
/// observables listed, such as a tag. The rate's coefficients may depend on those. The integral has a closed form
/// if they are all categories. Observables that are used but not listed are conditions.
pdf b_decay(const std::vector<observable>& time_and_others, const decay_rate& rate, const resolution& blur = {});

/// The same in the time alone.
pdf b_decay(const observable& time, const decay_rate& rate, const resolution& blur = {});

} // namespace fusefit
