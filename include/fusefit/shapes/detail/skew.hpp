// Two quotients that are 0/0 where a skewed peak becomes a Gaussian. Near there they are series.
#pragma once

#include <fusefit/detail/math/series.hpp>
#include <fusefit/model/detail/exp_form.hpp>

#include <array>

namespace fusefit::detail {

/// ln(1 + k t) / k.
template <real T>
T log1p_over(const T& k, const T& t) {
  std::array<double, 12> terms{};
  for (double n = 1; double& term : terms) term = 1 / n++;
  // 1 / k is a coefficient for all events, so it needs finite derivatives even where none of them takes its branch.
  const T inverse = 1 / select(square(k) > 1e-100, k, 1.0);
  return select(square(k * t) < 1e-3, t * horner(terms, -k * t), inverse * log1p(k * t));
}

/// asinh(x) / x.
template <real T>
T asinh_ratio(const T& x) {
  constexpr std::array terms{1.0, -1.0 / 6, 3.0 / 40, -5.0 / 112, 35.0 / 1152, -63.0 / 2816, 231.0 / 13312};
  return select(square(x) < 1e-3, horner(terms, square(x)), asinh(x) / x);
}

} // namespace fusefit::detail
