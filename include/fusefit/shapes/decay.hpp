#pragma once

#include <fusefit/shapes/detail/define.hpp>
#include <fusefit/shapes/detail/integrals.hpp>

namespace fusefit {
namespace detail {

/// exp(r²/2 - r u) erfc(z) / 2, with r = sigma / tau, the time u in sigmas, and z = (r - u) / sqrt 2.
///
/// It is written so that nothing overflows, and no large parts of a derivative cancel. For a large z it is a
/// Gaussian times an asymptotic series, which is smooth down to tau = 0.
class smeared_decay {
public:
  smeared_decay(const expression& time, const expression& tau, const expression& sigma) : tau_(tau), sigma_(sigma) {
    const expression u = time / sigma;
    const expression r = sigma / tau;
    z_ = (r - u) / sqrt_2;
    exponent_ = select(z_ < 0, 0.5 * r * r - time / tau, -0.5 * u * u);
    const expression scaled = 0.5 * erfcx(abs(z_));
    plain_ = select(z_ < 0, 1 - exp(-z_ * z_) * scaled, scaled);
    const expression lean = 1 / (1 - tau / sigma * u);
    series_ = lean / (sqrt_2 * sqrt_pi) *
              horner(std::array{1.0, -1.0, 3.0, -15.0, 105.0, -945.0, 10395.0}, square(tau / sigma * lean));
  }

  [[nodiscard]] factored value() const { return choose(tau_ / sigma_, 1.0); }
  /// The value over tau, whose integral over all times is 1.
  [[nodiscard]] factored density() const { return choose(1 / sigma_, 1 / tau_); }

private:
  [[nodiscard]] factored choose(const expression& series_scale, const expression& plain_scale) const {
    return {select(z_ > 25, series_scale * series_, plain_scale * plain_), {exponent_}};
  }

  expression tau_, sigma_, z_, exponent_, plain_, series_;
};

} // namespace detail

/// exp(-t / tau) for t >= 0, convolved with a Gaussian resolution. `sigma` may be a per-event observable.
inline pdf decay(const detail::shape_axis& t, const expression& tau, const expression& bias,
                 const expression& sigma) {
  const auto smeared = [=](const expression& at) { return detail::smeared_decay{at - bias, tau, sigma}; };
  const detail::factored density = smeared(t).density();
  return detail::define({
      .name = "decay",
      .over = {t},
      .arguments = {tau, bias, sigma},
      .needs = {detail::positive(tau, "tau"), detail::positive(sigma, "sigma")},
      .factor = density.factor,
      .exponent = density.exponent(),
      .log_integral =
          [=](double lo, double hi) {
            // The antiderivative is the resolution's distribution function, less the smeared decay.
            const detail::factored bell = detail::gaussian_integral((lo - bias) / sigma, (hi - bias) / sigma);
            return detail::log_of_sum(
                {1 / (detail::sqrt_2 * detail::sqrt_pi) * bell, smeared(lo).value(), -1.0 * smeared(hi).value()});
          },
  });
}

} // namespace fusefit
