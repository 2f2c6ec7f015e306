#pragma once

#include <fusefit/detail/math/complex_erfcx.hpp>
#include <fusefit/detail/math/series.hpp>
#include <fusefit/model/detail/exp_form.hpp>

#include <array>

namespace fusefit::detail {

/// exp(r²/2 - r u) erfc(z) / 2, with r = sigma / tau, the time u in sigmas, and z = (r - u) / sqrt 2.
///
/// It is written so that nothing overflows, and no large parts of a derivative cancel. For a large z it is a
/// Gaussian times an asymptotic series, which is smooth down to tau = 0.
template <real T>
class smeared_decay {
public:
  smeared_decay(const T& time, const T& tau, const T& sigma) : time_(time), tau_(tau), sigma_(sigma) {
    const T u = time / sigma;
    // Sealed, a ratio has one coefficient for all its powers, and the Hessian has that many fewer pairs.
    const T r = sealed(sigma / tau);
    inverse_r_ = sealed(tau / sigma);
    z_ = (r - u) / sqrt_2;
    const auto is_late = is_past_peak();
    distance_ = select(is_late, -z_, z_);
    exponent_ = select(is_late, 0.5 * r * r - time / tau, -0.5 * u * u);
    const T scaled = 0.5 * erfcx(distance_);
    plain_ = select(is_late, 1 - exp(-z_ * z_) * scaled, scaled);
    lag_ = 1 - inverse_r_ * u;
    const T lean = 1 / lag_;
    series_ = lean / (sqrt_2 * sqrt_pi) *
              horner(std::array{1.0, -1.0, 3.0, -15.0, 105.0, -945.0, 10395.0}, square(inverse_r_ * lean));
  }

  [[nodiscard]] exp_form<T> value() const { return choose(tau_ / sigma_, 1.0); }
  /// The value over tau, whose integral over all times is 1.
  [[nodiscard]] exp_form<T> density() const { return choose(1 / sigma_, 1 / tau_); }

  /// The value for a decay times `c cos(frequency t) + s sin(frequency t)`. That makes z complex.
  [[nodiscard]] exp_form<T> value(const T& frequency, const T& c, const T& s) const {
    const auto [cosine, sine] = wave(frequency);
    return {c * sealed(cosine) + s * sealed(sine), exponent_};
  }

  /// That over tau. Where the division would swamp the derivatives with rounding, two terms of the series suffice.
  [[nodiscard]] exp_form<T> density(const T& frequency, const T& c, const T& s) const {
    const complex_of<T> plain = 1 / tau_ * wave(frequency);
    const complex_of<T> lean = complex_of<T>{lag_, -frequency * tau_}.inverse();
    const complex_of<T> series =
        1 / (sqrt_2 * sqrt_pi * sigma_) * (lean * (T(1.0) + -square(inverse_r_) * (lean * lean)));
    const auto is_far = frozen(z_) > 1e4;
    return {c * sealed(select(is_far, series.re, plain.re)) + s * sealed(select(is_far, series.im, plain.im)),
            exponent_};
  }

private:
  /// The branches join smoothly, so where they meet need not follow the parameters.
  [[nodiscard]] auto is_past_peak() const { return frozen(z_) < 0; }

  /// The factors of the cosine's and of the sine's value.
  [[nodiscard]] complex_of<T> wave(const T& frequency) const {
    const T y = sealed(frequency * sigma_ / sqrt_2);
    const T real = 0.5 * erfcx_real(distance_, y);
    const T imaginary = -0.5 * erfcx_imag(distance_, y);
    const T phase = frequency * (time_ - square(sigma_) / tau_);
    const T damping = exp(-y * y);
    return {select(is_past_peak(), damping * cos(phase) - exp(-z_ * z_) * real, real),
            select(is_past_peak(), damping * sin(phase) + exp(-z_ * z_) * imaginary, imaginary)};
  }

  [[nodiscard]] exp_form<T> choose(const T& series_scale, const T& plain_scale) const {
    return {sealed(select(frozen(z_) > 25, series_scale * series_, plain_scale * plain_)), exponent_};
  }

  T time_, tau_, sigma_, inverse_r_, lag_, z_, distance_, exponent_, plain_, series_;
};

} // namespace fusefit::detail
