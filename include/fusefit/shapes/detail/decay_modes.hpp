// A decay rate with a resolution, as a sum of *modes*. Each is one damped wave on one side of 0, with one Gaussian.
#pragma once

#include <fusefit/model/detail/factored.hpp>
#include <fusefit/shapes/b_decay.hpp>
#include <fusefit/shapes/detail/integrals.hpp>
#include <fusefit/shapes/detail/smeared_decay.hpp>

#include <vector>

namespace fusefit::detail {

inline bool is_zero(const expression& e) { return constant_value(e) == 0; }

/// exp(-u / tau) (c cos(frequency u) + s sin(frequency u)) for u >= 0, smeared. The time is t = bias + side u.
struct decay_mode {
  expression tau, frequency, c, s;
  expression bias, sigma;
  double side = 1;
  bool is_two_sided = false; ///< then the time 0 belongs to the positive side alone

  [[nodiscard]] factored density(const expression& t) const {
    const expression u = side * (t - bias);
    if (!is_zero(sigma)) return at(u);
    return (side < 0 && is_two_sided ? u > 0 : u >= 0).indicator() * at(abs(u));
  }

  /// The terms of its integral. With the complex rate r of the wave, the antiderivative is the resolution's
  /// distribution function less the mode itself, all over r.
  [[nodiscard]] std::vector<factored> integral(double lo, double hi) const {
    const expression from = side * ((side > 0 ? lo : hi) - bias);
    const expression to = side * ((side > 0 ? hi : lo) - bias);
    const expression turns = frequency * tau;
    decay_mode over_rate = *this;
    over_rate.c = tau / (1 + square(turns)) * (c + turns * s);
    over_rate.s = tau / (1 + square(turns)) * (s - turns * c);
    if (is_zero(sigma)) return {over_rate.at(max(from, 0.0)), -1.0 * over_rate.at(max(to, 0.0))};
    const auto [bell, size] = gaussian_integral(from / sigma, to / sigma);
    return {{over_rate.c / (sqrt_2 * sqrt_pi) * bell, {size}}, over_rate.at(from), -1.0 * over_rate.at(to)};
  }

private:
  /// Without a resolution, for u >= 0 only.
  [[nodiscard]] factored at(const expression& u) const {
    if (is_zero(sigma))
      return {is_zero(frequency) ? c : c * cos(frequency * u) + s * sin(frequency * u), {-u / tau}};
    const smeared_decay<expression> smeared{u, tau, sigma};
    const auto [factor, exponent] = is_zero(frequency) ? c * smeared.value() : smeared.oscillating(frequency, c, s);
    return {factor, {exponent}};
  }
};

/// The cosh and the sinh are two plain decays, one slower than the mean and one faster.
inline std::vector<decay_mode> modes_of(const decay_rate& rate, const resolution& blur) {
  std::vector<decay_mode> modes;
  for (const double side : {1.0, -1.0}) {
    if (rate.sides == (side > 0 ? decay_sides::negative : decay_sides::positive)) continue;
    for (const resolution::part& part : blur.parts()) {
      const auto add = [&](const expression& tau, const expression& frequency, const expression& c,
                           const expression& s) {
        if (!is_zero(c) || !is_zero(s))
          modes.push_back({tau, frequency, part.share * c, part.share * s, part.bias, part.sigma, side,
                           rate.sides == decay_sides::both});
      };
      if (is_zero(rate.delta_gamma))
        add(rate.tau, 0.0, rate.cosh, 0.0);
      else
        for (const double sign : {1.0, -1.0})
          add(1 / (1 / rate.tau - sign * rate.delta_gamma / 2), 0.0, (rate.cosh + sign * side * rate.sinh) / 2,
              0.0);
      add(rate.tau, rate.delta_m, rate.cos, side * rate.sin);
    }
  }
  return modes;
}

} // namespace fusefit::detail
