#pragma once

#include <fusefit/shapes/axis.hpp>
#include <fusefit/shapes/detail/landau_formula.hpp>

namespace fusefit {
namespace shapes {

/// Landau's density of (x - location) / scale, normalised by quadrature.
struct landau {
  axis x;              ///< the observable
  expression location; ///< the peak is 0.2228 scales below it
  expression scale;    ///< about a quarter of the full width at half the height, above 0

  /// @cond
  static constexpr std::string_view name = "landau";

  [[nodiscard]] auto fields() const { return std::tie(x, location, scale); }

  [[nodiscard]] std::vector<detail::requirement> requirements() const { return {detail::positive(scale, "scale")}; }

  template <real T>
  static detail::exp_form<T> density(const T& x, const T& location, const T& scale) {
    return {.exponent = detail::log_landau((x - location) / scale)};
  }
  /// @endcond
};

} // namespace shapes

/// A shapes::landau as a `pdf`.
pdf landau(const shapes::axis& x, const expression& location, const expression& scale);

} // namespace fusefit
