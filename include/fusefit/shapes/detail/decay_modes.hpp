// A decay rate with a resolution, as a sum of *modes*. Each is one damped wave on one side of 0, with one Gaussian.
#pragma once

#include <fusefit/model/detail/factored.hpp>
#include <fusefit/shapes/b_decay.hpp>
#include <fusefit/shapes/detail/integrals.hpp>
#include <fusefit/shapes/detail/smeared_decay.hpp>

#include <vector>

namespace fusefit::detail {

inline bool is_zero(const expression& e) { return constant_value(e) == 0; }

/// scale exp(-u / tau) (c cos(frequency u) + s sin(frequency u)) / tau for u >= 0, smeared.
/// The time is t = bias + side u. Dividing by tau keeps the mode and its integral from falling to 0 with tau, where
/// the derivatives of their ratio would be all rounding.
struct decay_mode {
  expression tau, frequency, c, s;
  expression bias, sigma;
  expression scale; ///< above 0
  double side = 1;
  bool is_two_sided = false; ///< then the time 0 belongs to the positive side alone

  [[nodiscard]] factored density(const expression& t) const {
    const expression u = side * (t - bias);
    if (is_zero(sigma))
      return (side < 0 && is_two_sided ? u > 0 : u >= 0).indicator() * scale / tau * times_tau(abs(u));
    const smeared_decay<expression> smeared{u, tau, sigma};
    const auto [factor, exponent] = is_zero(frequency) ? c * smeared.density() : smeared.density(frequency, c, s);
    return {scale * factor, {exponent}};
  }

  /// The terms of its integral. With the complex rate r of the wave, the antiderivative is the resolution's
  /// distribution function less tau times the mode itself, all over r tau.
  [[nodiscard]] std::vector<factored> integral(double lo, double hi) const {
    const expression from = side * ((side > 0 ? lo : hi) - bias);
    const expression to = side * ((side > 0 ? hi : lo) - bias);
    const expression turns = frequency * tau;
    decay_mode over_rate = *this;
    over_rate.c = scale / (1 + square(turns)) * (c + turns * s);
    over_rate.s = scale / (1 + square(turns)) * (s - turns * c);
    if (is_zero(sigma)) return {over_rate.times_tau(max(from, 0.0)), -1.0 * over_rate.times_tau(max(to, 0.0))};
    const auto [bell, size] = gaussian_integral(from / sigma, to / sigma);
    return {{over_rate.c / (sqrt_2 * sqrt_pi) * bell, {size}},
            over_rate.times_tau(from),
            -1.0 * over_rate.times_tau(to)};
  }

private:
  /// The mode times tau, for a scale of 1. Without a resolution, for u >= 0 only.
  [[nodiscard]] factored times_tau(const expression& u) const {
    if (is_zero(sigma))
      return {is_zero(frequency) ? c : c * cos(frequency * u) + s * sin(frequency * u), {-u / tau}};
    const smeared_decay<expression> smeared{u, tau, sigma};
    const auto [factor, exponent] = is_zero(frequency) ? c * smeared.value() : smeared.value(frequency, c, s);
    return {factor, {exponent}};
  }
};

/// The cosh and the sinh are two plain decays, one slower than the mean and one faster.
inline std::vector<decay_mode> modes_of(const decay_rate& rate, const resolution& blur) {
  // The modes are the rate over its lifetime, unless that differs between events and so is no mere scale.
  const expression size = root_of(rate.tau).has_observable ? rate.tau : 1.0;
  std::vector<decay_mode> modes;
  for (const double side : {1.0, -1.0}) {
    if (rate.sides == (side > 0 ? decay_sides::negative : decay_sides::positive)) continue;
    for (const resolution::part& part : blur.parts()) {
      const auto add = [&](const expression& stretch, const expression& frequency, const expression& c,
                           const expression& s) {
        if (!is_zero(c) || !is_zero(s))
          modes.push_back({stretch * rate.tau, frequency, part.share * c, part.share * s, part.bias, part.sigma,
                           size * stretch, side, rate.sides == decay_sides::both});
      };
      if (is_zero(rate.delta_gamma))
        add(1.0, 0.0, rate.cosh, 0.0);
      else
        for (const double sign : {1.0, -1.0})
          add(1 / (1 - sign * rate.tau * rate.delta_gamma / 2), 0.0, (rate.cosh + sign * side * rate.sinh) / 2,
              0.0);
      add(1.0, rate.delta_m, rate.cos, side * rate.sin);
    }
  }
  return modes;
}

} // namespace fusefit::detail
