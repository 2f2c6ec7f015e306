// Fits a Dalitz plot, and saves its plots as dalitz_*.svg.
//
//   dalitz [FILE.csv [PHASE_SPACE.csv]]
//
// Both files have the columns s12 and s23. The model is normalised on the second; with only the first, by
// quadrature inside the kinematic boundary. Without files, the events and the phase space are generated.
#include "dalitz.hpp"

#include <iomanip>
#include <iostream>
#include <string>

namespace ff = fusefit;
using dalitz::decay;

int main(int argc, char** argv) try {
  if (argc > 3) throw ff::usage_error("usage: dalitz [FILE.csv [PHASE_SPACE.csv]]");
  const auto read = [&](int argument) { return ff::read_csv(argv[argument], {decay.s12(), decay.s23()}); };
  // [dalitz_fit]
  const ff::pdf intensity = dalitz::intensity();
  const ff::pdf exact = ff::within(decay.is_allowed(), intensity);
  const ff::dataset data = argc > 1 ? read(1) : ff::generate(exact, {.events = 10'000, .seed = 1});
  const ff::pdf model =
      argc == 2 ? exact : ff::normalised_on(argc > 2 ? read(2) : decay.phase_space(1'000'000, 2), intensity);

  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  std::cout << result;
  if (!result.valid()) return 1;
  for (const std::string term : {"rho", "kst0", "kstm", "scalar", "flat"}) {
    const ff::measurement fraction = result.propagate(ff::fit_fraction(model, term));
    std::cout << "  fraction_" << std::left << std::setw(10) << term << fraction.value << "  +/- " << fraction.error
              << '\n';
  }

  for (const ff::observable& s : {decay.s12(), decay.s23()})
    ff::plot(model, data, result, s).save("dalitz_" + s.name() + ".svg");
  ff::plot(model, data, result, decay.s12(), decay.s23()).save("dalitz_map.svg");
  // [dalitz_fit]
  std::cout << "on " << like.describe() << "\nThe plots are in dalitz_*.svg\n";
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
