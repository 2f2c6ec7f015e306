#pragma once

#include <fusefit/shapes/axis.hpp>

#include <cmath>

namespace fusefit {
namespace shapes {

/// The same density everywhere in the range.
struct uniform {
  axis x; ///< the observable

  /// @cond
  static constexpr std::string_view name = "uniform";

  [[nodiscard]] auto fields() const { return std::tie(x); }

  template <real T>
  static detail::exp_form<T> density(const T& /*x*/) {
    return {};
  }

  static double log_integral(double lo, double hi) { return std::log(hi - lo); }
  /// @endcond
};

} // namespace shapes

/// A shapes::uniform as a `pdf`.
pdf uniform(const shapes::axis& x);

} // namespace fusefit
