// The program whose compile time scripts/bench measures: a fit of the mass model, or with -DLARGE of etaprime29.
#ifdef LARGE
#include "support/reference_models.hpp"
#endif

#include <fusefit/fusefit.hpp>

#include <iostream>

int main() try {
  namespace ff = fusefit;
#ifdef LARGE
  const reference::model large{"etaprime29", reference::purpose::fit};
  std::cout << ff::fit(large.pdf(), large.data());
#else
  const ff::observable m{"m", 5, 7};
  const auto model = ff::mix(ff::parameter{"fsig", 0.3},
                             ff::gaussian(m, ff::parameter{"mean", 5.28}, ff::parameter{"sigma", 0.06}),
                             ff::exponential(m, ff::parameter{"slope", -1}));
  std::cout << ff::fit(model, ff::read_csv(FUSEFIT_SOURCE_DIR "/tests/reference/mass.csv", {m}));
#endif
  return 0;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
