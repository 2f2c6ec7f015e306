// For shapes that are 0 on a part of the line.
#pragma once

#include <fusefit/math/detail/region.hpp>
#include <fusefit/model/detail/exp_form.hpp>

#include <utility>

namespace fusefit::detail {

template <real T>
using condition_of = decltype(std::declval<T>() < std::declval<T>());

/// exp(exponent) where a condition holds, and else 0. The exponent may be NaN there.
template <real T>
exp_form<T> only_where(const condition_of<T>& inside, const T& exponent) {
  return {inside.indicator(), select(inside, exponent, exponent_outside)};
}

template <real T>
struct power_edge {
  condition_of<T> is_inside; ///< the edge itself counts only for the power 0
  T distance;                ///< never 0
};

/// For distance^power, which starts at an edge. No other double is as near to the edge as the least distance that
/// this gives. So that changes no value, but gives a pole the finite bound that the generator needs.
template <real T>
power_edge<T> edge_of_power(const T& distance, const T& edge, const T& power) {
  constexpr double next_to_zero = 1e-290;
  return {distance > select(equal(power, 0.0), -smallest, 0.0),
          max(distance, frozen(epsilon / 4 * abs(edge) + next_to_zero))};
}

} // namespace fusefit::detail
