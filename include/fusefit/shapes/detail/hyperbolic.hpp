#pragma once

#include <fusefit/model/detail/exp_form.hpp>

namespace fusefit::detail {

/// The core of a Hypatia shape, as a function of the distance t from mu in sigmas.
template <real T>
class hyperbolic {
public:
  /// The skew is beta sigma.
  hyperbolic(const T& lambda, const T& zeta, const T& skew)
      : order_(lambda - 0.5), zeta_(zeta), skew_(skew),
        stretch_(select(zeta > 0, exp(log_bessel(lambda + 1, zeta) - log_bessel(lambda, zeta)) / zeta, 1.0)) {}

  /// Of the density, less a constant.
  [[nodiscard]] T logarithm(const T& t) const {
    const T s = stretch_ * square(t); // q² - 1
    const T q = sqrt(1 + s);
    const T bessel = log_bessel(order_, zeta_ * q) - zeta_ * expm1(0.5 * log1p(s));
    return skew_ * t + select(zeta_ > 0, 0.5 * order_ * log1p(s) + bessel, order_ * log1p(s));
  }

  /// Of that logarithm. The slope of z^nu K_nu(z) is -z^nu K_(nu-1)(z).
  [[nodiscard]] T slope(const T& t) const {
    const T q2 = 1 + stretch_ * square(t);
    const T z = zeta_ * sqrt(q2);
    const T power = select(zeta_ > 0, z * exp(log_bessel(order_ - 1, z) - log_bessel(order_, z)), -2 * order_);
    return skew_ - power * stretch_ * t / q2;
  }

private:
  T order_, zeta_, skew_;
  T stretch_; ///< sigma² / delta²
};

} // namespace fusefit::detail
