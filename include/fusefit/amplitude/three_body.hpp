#pragma once

#include <fusefit/amplitude/line_shapes.hpp>
#include <fusefit/data/dataset.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace fusefit {

/// How a three-body decay's observables are called.
struct three_body_options {
  std::string s12 = "s12"; ///< the name of the squared mass of particles 1 and 2
  std::string s23 = "s23"; ///< and of 2 and 3
  std::string unit{};      ///< of both, such as "GeV²"
};

/// A resonance in a three-body decay.
struct resonance_options {
  int spin = 0;             ///< from 0 to 2
  double radius = 0;        ///< of its barrier, in inverse units of mass; 0 for none
  double parent_radius = 0; ///< of the barrier in the parent's decay to it; 0 for none
};

/// The decay of a particle without spin into three, which are numbered 1, 2 and 3. Its functions take two of those
/// numbers, a and b, and throw usage_error for any others; c is then the third particle.
class three_body {
public:
  /// Throws model_error unless the parent is heavier than the three together.
  three_body(double parent_mass, const std::array<double, 3>& masses, const three_body_options& options = {});

  /// The squared mass of particles 1 and 2, over the range that the decay allows.
  [[nodiscard]] const observable& s12() const { return s12_; }
  /// The same of particles 2 and 3.
  [[nodiscard]] const observable& s23() const { return s23_; }
  /// The squared mass of any pair, in terms of those two.
  [[nodiscard]] expression s(int a, int b) const;

  /// Whether a point lies inside the kinematic boundary.
  [[nodiscard]] condition is_allowed() const;

  /// The cosine of the angle between a and c, in the frame of a and b.
  [[nodiscard]] expression helicity_cosine(int a, int b) const;

  /// For a resonance in a and b: 1, 4 p q cos θ, or (4 p q)² (cos² θ - 1/3) for a spin of 0, 1 or 2. Here θ is that
  /// angle, and q and p are the momenta of a and c in the same frame. For spin 1 it changes sign with the order of
  /// a and b.
  [[nodiscard]] expression spin_factor(int a, int b, int spin) const;

  /// The barrier factor of the parent's decay into c and a resonance of this mass, at which it is 1. It takes the
  /// momentum of c in the parent's frame, which counts as 0 for a resonance that is too heavy.
  [[nodiscard]] expression parent_barrier(int a, int b, const expression& mass, int spin, double radius) const;

  /// The spin factor times the parent's barrier times a relativistic Breit-Wigner shape in s(a, b).
  [[nodiscard]] complex_expression resonance(int a, int b, const expression& mass, const expression& width,
                                             const resonance_options& options = {}) const;

  /// Events that are spread evenly inside the boundary.
  [[nodiscard]] dataset phase_space(std::size_t events, std::uint64_t seed = 0) const;

private:
  /// The masses of a, b and c.
  [[nodiscard]] std::array<double, 3> masses_of(int a, int b) const;
  /// (4 p q s)², where s is s(a, b).
  [[nodiscard]] expression squared_reach(int a, int b) const;

  double parent_;
  std::array<double, 3> masses_;
  observable s12_;
  observable s23_;
};

} // namespace fusefit
