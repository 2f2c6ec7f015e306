#pragma once

#include <fusefit/shapes/detail/define.hpp>

namespace fusefit {

/// A Breit-Wigner convolved with a Gaussian, normalised by quadrature.
inline pdf voigtian(const detail::shape_axis& x, const expression& mean, const expression& full_width,
                    const expression& sigma) {
  const expression unit = detail::sqrt_2 * sigma;
  return detail::define({
      .name = "voigtian",
      .over = {x},
      .arguments = {mean, full_width, sigma},
      .needs = {detail::positive(full_width, "full_width"), detail::positive(sigma, "sigma")},
      .factor = detail::voigt((x - mean) / unit, 0.5 * full_width / unit),
  });
}

} // namespace fusefit
