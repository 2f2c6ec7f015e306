// The complex line shapes of resonances, as functions of s, the squared mass of what they decay to.
#pragma once

#include <fusefit/amplitude/complex.hpp>

#include <array>
#include <vector>

namespace fusefit {

/// How a resonance decays into two particles. Their momentum in its frame is called q, and q0 at its nominal mass.
struct two_body {
  std::array<double, 2> masses{}; ///< of the two particles
  int spin = 0;                   ///< their orbital angular momentum L, from 0 to 4
  double radius = 0;              ///< of the Blatt-Weisskopf barrier, in inverse units of mass; 0 for none
};

/// B / (m² - s - i m Γ(s)), with the running width Γ(s) = width (q / q0)^(2L + 1) (m / √s) B². The barrier factor B
/// is 1 at the nominal mass m. Throws model_error unless that lies above the threshold, and the width above 0.
complex_expression relativistic_breit_wigner(const expression& s, const expression& mass, const expression& width,
                                             const two_body& decay);

/// Gounaris and Sakurai's shape for a vector such as the rho: B (1 + d width / m) / (m² - s + f(s) - i m Γ(s)),
/// with B and Γ(s) as above. It takes the mean of the two masses for the pion's. Throws model_error unless the spin
/// is 1.
complex_expression gounaris_sakurai(const expression& s, const expression& mass, const expression& width,
                                    const two_body& decay);

/// One channel of a Flatté shape.
struct flatte_channel {
  expression coupling;            ///< g, in units of mass
  std::array<double, 2> masses{}; ///< of the two particles
};

/// 1 / (m² - s - i m Σ g ρ(s)) over the channels, where ρ = 2 q / √s is imaginary below a channel's threshold.
complex_expression flatte(const expression& s, const expression& mass, const std::vector<flatte_channel>& channels);

} // namespace fusefit
