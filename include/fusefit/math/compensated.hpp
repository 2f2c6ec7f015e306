#pragma once

#include <fusefit/detail/math/constants.hpp>

namespace fusefit {

/// A sum that keeps its rounding errors (Knuth's 2Sum), and so is good to about 32 digits.
struct compensated {
  double high = 0;
  double low = 0;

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

  compensated& operator+=(const compensated& other) {
    *this += other.high;
    low += other.low;
    return *this;
  }

  [[nodiscard]] double value() const { return high + low; }
};

} // namespace fusefit
