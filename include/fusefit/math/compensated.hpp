#pragma once

#include <fusefit/detail/math/constants.hpp>

namespace fusefit {

/// A sum that is good to about 32 digits. Each addition also works out its own rounding error, exactly, by the six
/// operations known as Knuth's 2Sum, and those errors are added up apart.
struct compensated {
  double high = 0; ///< the sum as plain doubles would give it
  double low = 0;  ///< the sum of its rounding errors

  /// Adds one number.
  compensated& operator+=(double term) {
#ifdef __clang__
#pragma clang fp reassociate(off) contract(off)
#endif
    const double sum = high + term;
    const double absorbed = sum - high;
    low += (high - (sum - absorbed)) + (term - absorbed);
    high = sum;
    return *this;
  }

  /// Adds another such sum.
  compensated& operator+=(const compensated& other) {
    *this += other.high;
    low += other.low;
    return *this;
  }

  /// The sum, rounded to a double.
  [[nodiscard]] double value() const { return high + low; }
};

} // namespace fusefit
