// Five interfering amplitudes, shaped like D0 -> K- pi+ pi0. The coefficients are invented.
#pragma once

#include <fusefit/fusefit.hpp>

#include <string>

namespace dalitz {

namespace ff = fusefit;

// [dalitz_model]
inline const ff::three_body decay{1.86484, {0.493677, 0.13957, 0.134977}, {.unit = "GeV²"}};

inline ff::pdf intensity() {
  const auto coefficient = [](const std::string& name, double re, double im) {
    return ff::complex_expression{ff::parameter{name + "_re", re}, ff::parameter{name + "_im", im}};
  };
  const ff::parameter mass{"kst0_mass", 0.8955}, width{"kst0_width", 0.0473, {.min = 0}};
  const ff::resonance_options vector{.spin = 1, .radius = 1.5};
  return ff::coherent_sum(
      {decay.s12(), decay.s23()},
      {{"rho", decay.resonance(2, 3, 0.7751, 0.1491, vector)},
       {"kst0", coefficient("kst0", -0.35, 0.05) * decay.resonance(1, 2, mass, width, vector)},
       {"kstm", coefficient("kstm", -0.4, 0.12) * decay.resonance(1, 3, 0.8917, 0.0514, vector)},
       {"scalar", coefficient("scalar", 1.0, 1.5) * decay.resonance(1, 2, 1.425, 0.27)},
       {"flat", coefficient("flat", 1.5, 0.9)}});
}
// [dalitz_model]

} // namespace dalitz
