// Each shape as a `pdf`.
#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/shapes/all.hpp>
#include <fusefit/shapes/detail/multivariate_gaussian.ipp>

#include <vector>

namespace fusefit {

FUSEFIT_INLINE pdf argus(const shapes::axis& x, const expression& m0, const expression& c, const expression& p) {
  return shapes::argus{x, m0, c, p};
}

FUSEFIT_INLINE pdf bernstein(const shapes::axis& x, const std::vector<expression>& b) {
  return shapes::bernstein{x, b};
}

FUSEFIT_INLINE pdf beta_shape(const shapes::axis& x, const expression& alpha, const expression& beta) {
  return shapes::beta_shape{x, alpha, beta};
}

FUSEFIT_INLINE pdf bifurcated_crystal_ball(const shapes::axis& x, const expression& mean,
                                           const expression& sigma_left, const expression& sigma_right,
                                           const expression& alpha_left, const expression& n_left,
                                           const expression& alpha_right, const expression& n_right) {
  return shapes::bifurcated_crystal_ball{x,          mean,   sigma_left,  sigma_right,
                                         alpha_left, n_left, alpha_right, n_right};
}

FUSEFIT_INLINE pdf bifurcated_gaussian(const shapes::axis& x, const expression& mean, const expression& sigma_left,
                                       const expression& sigma_right) {
  return shapes::bifurcated_gaussian{x, mean, sigma_left, sigma_right};
}

FUSEFIT_INLINE pdf breit_wigner(const shapes::axis& x, const expression& mean, const expression& full_width) {
  return shapes::breit_wigner{x, mean, full_width};
}

FUSEFIT_INLINE pdf bukin(const shapes::axis& x, const expression& peak, const expression& width,
                         const expression& xi, const expression& rho_left, const expression& rho_right) {
  return shapes::bukin{x, peak, width, xi, rho_left, rho_right};
}

FUSEFIT_INLINE pdf chebyshev(const shapes::axis& x, const std::vector<expression>& a) {
  return shapes::chebyshev{x, a};
}

FUSEFIT_INLINE pdf chi_square_shape(const shapes::axis& x, const expression& degrees) {
  return shapes::chi_square_shape{x, degrees};
}

FUSEFIT_INLINE pdf cruijff(const shapes::axis& x, const expression& mean, const expression& sigma_left,
                           const expression& sigma_right, const expression& alpha_left,
                           const expression& alpha_right) {
  return shapes::cruijff{x, mean, sigma_left, sigma_right, alpha_left, alpha_right};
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

FUSEFIT_INLINE pdf dstar_d0(const shapes::axis& x, const expression& threshold, const expression& c,
                            const expression& a, const expression& b) {
  return shapes::dstar_d0{x, threshold, c, a, b};
}

FUSEFIT_INLINE pdf exponential(const shapes::axis& x, const expression& slope) {
  return shapes::exponential{x, slope};
}

FUSEFIT_INLINE pdf gamma_shape(const shapes::axis& x, const expression& gamma, const expression& beta,
                               const expression& mu) {
  return shapes::gamma_shape{x, gamma, beta, mu};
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

FUSEFIT_INLINE pdf hypatia(const shapes::axis& x, const expression& lambda, const expression& zeta,
                           const expression& beta, const expression& sigma, const expression& mu,
                           const expression& a_left, const expression& n_left, const expression& a_right,
                           const expression& n_right) {
  return shapes::hypatia{x, lambda, zeta, beta, sigma, mu, a_left, n_left, a_right, n_right};
}

FUSEFIT_INLINE pdf johnson_su(const shapes::axis& x, const expression& mu, const expression& lambda,
                              const expression& gamma, const expression& delta) {
  return shapes::johnson_su{x, mu, lambda, gamma, delta};
}

FUSEFIT_INLINE pdf landau(const shapes::axis& x, const expression& location, const expression& scale) {
  return shapes::landau{x, location, scale};
}

FUSEFIT_INLINE pdf log_normal(const shapes::axis& x, const expression& median, const expression& k) {
  return shapes::log_normal{x, median, k};
}

FUSEFIT_INLINE pdf multivariate_gaussian(const std::vector<observable>& over, const std::vector<expression>& means,
                                         const shapes::covariance_matrix& covariance) {
  return shapes::multivariate_gaussian{over, means, covariance};
}

FUSEFIT_INLINE pdf novosibirsk(const shapes::axis& x, const expression& peak, const expression& width,
                               const expression& tail) {
  return shapes::novosibirsk{x, peak, width, tail};
}

FUSEFIT_INLINE pdf polynomial(const shapes::axis& x, const std::vector<expression>& a) {
  return shapes::polynomial{x, a};
}

FUSEFIT_INLINE pdf power_law(const shapes::axis& x, const expression& index) { return shapes::power_law{x, index}; }

FUSEFIT_INLINE pdf student_t(const shapes::axis& x, const expression& mean, const expression& sigma,
                             const expression& degrees) {
  return shapes::student_t{x, mean, sigma, degrees};
}

FUSEFIT_INLINE pdf uniform(const shapes::axis& x) { return shapes::uniform{x}; }

FUSEFIT_INLINE pdf voigtian(const shapes::axis& x, const expression& mean, const expression& full_width,
                            const expression& sigma) {
  return shapes::voigtian{x, mean, full_width, sigma};
}

} // namespace fusefit
