// The ladder's own shapes, written as one would without the library.
#pragma once

#include <xsimd/xsimd.hpp>

#include <cmath>
#include <concepts>
#include <numbers>
#include <span>

namespace bench::formulas {

using batch = xsimd::batch<double>;
using values = std::span<const double>;

template <class T>
concept lane_type = std::same_as<T, double> || std::same_as<T, batch>;

// Each formula is made from its arguments `p` and its range, and has `scale` to normalise it.

struct gaussian {
  double mean = 0, k = 0, scale = 0;
  static gaussian make(values p, double lo, double hi) {
    const double unit = std::numbers::sqrt2 * p[1];
    return {p[0], -1 / (unit * unit),
            2 * std::numbers::inv_sqrtpi / (unit * (std::erf((hi - p[0]) / unit) - std::erf((lo - p[0]) / unit)))};
  }
  template <lane_type T>
  T operator()(T x) const {
    return scale * exp(k * (x - mean) * (x - mean));
  }
};

struct exponential {
  double slope = 0, scale = 0;
  static exponential make(values p, double lo, double hi) {
    return {p[0], p[0] / (std::exp(p[0] * hi) - std::exp(p[0] * lo))};
  }
  template <lane_type T>
  T operator()(T x) const {
    return scale * exp(slope * x);
  }
};

struct quadratic {
  double a1 = 0, a2 = 0, scale = 0;
  static quadratic make(values p, double lo, double hi) {
    const double a2 = p.size() > 1 ? p[1] : 0;
    const auto primitive = [&](double x) { return x * (1 + x * (p[0] / 2 + x * a2 / 3)); };
    return {p[0], a2, 1 / (primitive(hi) - primitive(lo))};
  }
  template <lane_type T>
  T operator()(T x) const {
    return scale * (1.0 + x * (a1 + x * a2));
  }
};

/// For c < 0, and a range below the endpoint.
struct argus {
  double inverse = 0, c = 0, scale = 0;
  static argus make(values p, double lo, double hi) {
    const auto lower_gamma = [&](double x) {
      const double w = -p[1] * (1 - x * x / (p[0] * p[0]));
      return std::erf(std::sqrt(w)) / (2 * std::numbers::inv_sqrtpi) - std::sqrt(w) * std::exp(-w);
    };
    return {1 / (p[0] * p[0]), p[1],
            2 * std::pow(-p[1], 1.5) / (p[0] * p[0] * (lower_gamma(lo) - lower_gamma(hi)))};
  }
  template <lane_type T>
  T operator()(T x) const {
    const T u = 1.0 - inverse * x * x;
    return scale * x * sqrt(u) * exp(c * u);
  }
};

} // namespace bench::formulas
