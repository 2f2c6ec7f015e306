// Each shape as a `pdf`.
#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/shapes/all.hpp>

#include <vector>

namespace fusefit {

FUSEFIT_INLINE pdf argus(const shapes::axis& x, const expression& m0, const expression& c, const expression& p) {
  return shapes::argus{x, m0, c, p};
}

FUSEFIT_INLINE pdf bernstein(const shapes::axis& x, const std::vector<expression>& b) {
  return shapes::bernstein{x, b};
}

FUSEFIT_INLINE pdf bifurcated_gaussian(const shapes::axis& x, const expression& mean, const expression& sigma_left,
                                       const expression& sigma_right) {
  return shapes::bifurcated_gaussian{x, mean, sigma_left, sigma_right};
}

FUSEFIT_INLINE pdf breit_wigner(const shapes::axis& x, const expression& mean, const expression& full_width) {
  return shapes::breit_wigner{x, mean, full_width};
}

FUSEFIT_INLINE pdf chebyshev(const shapes::axis& x, const std::vector<expression>& a) {
  return shapes::chebyshev{x, a};
}

FUSEFIT_INLINE pdf crystal_ball(const shapes::axis& x, const expression& mean, const expression& sigma,
                                const expression& alpha, const expression& n) {
  return shapes::crystal_ball{x, mean, sigma, alpha, n};
}

FUSEFIT_INLINE pdf decay(const shapes::axis& t, const expression& tau, const expression& bias,
                         const expression& sigma) {
  return shapes::decay{t, tau, bias, sigma};
}

FUSEFIT_INLINE pdf double_crystal_ball(const shapes::axis& x, const expression& mean, const expression& sigma,
                                       const expression& alpha_left, const expression& n_left,
                                       const expression& alpha_right, const expression& n_right) {
  return shapes::double_crystal_ball{x, mean, sigma, alpha_left, n_left, alpha_right, n_right};
}

FUSEFIT_INLINE pdf exponential(const shapes::axis& x, const expression& slope) {
  return shapes::exponential{x, slope};
}

FUSEFIT_INLINE pdf gaussian(const shapes::axis& x, const expression& mean, const expression& sigma) {
  return shapes::gaussian{x, mean, sigma};
}

FUSEFIT_INLINE pdf histogram(const shapes::axis& x, const std::vector<double>& contents) {
  return shapes::histogram{x, contents};
}

FUSEFIT_INLINE pdf histogram(const shapes::axis& x, const std::vector<double>& edges,
                             const std::vector<double>& contents) {
  return shapes::histogram{x, edges, contents};
}

FUSEFIT_INLINE pdf johnson_su(const shapes::axis& x, const expression& mu, const expression& lambda,
                              const expression& gamma, const expression& delta) {
  return shapes::johnson_su{x, mu, lambda, gamma, delta};
}

FUSEFIT_INLINE pdf polynomial(const shapes::axis& x, const std::vector<expression>& a) {
  return shapes::polynomial{x, a};
}

FUSEFIT_INLINE pdf power_law(const shapes::axis& x, const expression& index) { return shapes::power_law{x, index}; }

FUSEFIT_INLINE pdf uniform(const shapes::axis& x) { return shapes::uniform{x}; }

FUSEFIT_INLINE pdf voigtian(const shapes::axis& x, const expression& mean, const expression& full_width,
                            const expression& sigma) {
  return shapes::voigtian{x, mean, full_width, sigma};
}

} // namespace fusefit
