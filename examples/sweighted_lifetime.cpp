// A signal lifetime from a weighted fit, with the background subtracted by sWeights. Toys check its error.
#include <fusefit/fusefit.hpp>

#include <cmath>
#include <iostream>

namespace ff = fusefit;

int main() try {
  const ff::observable m{"m", 5.0, 5.6};
  const ff::observable t{"t", 0, 10};
  const ff::parameter n_sig{"n_sig", 2000};
  const ff::parameter n_bkg{"n_bkg", 6000};
  const ff::parameter tau{"tau", 1.5, {.min = 0}};
  const auto peak = ff::gaussian(m, 5.28, 0.03);
  const auto flat = ff::exponential(m, -1.0);
  const auto truth = n_sig * peak * ff::exponential(t, -1 / tau) + n_bkg * flat * ff::exponential(t, -2.0);

  constexpr int toys = 1000;
  int covered = 0;
  for (std::uint64_t seed = 0; seed < toys; ++seed) {
    const ff::dataset data = ff::generate(truth, {.seed = seed});
    // [sweights]
    const auto mass_model = n_sig * peak + n_bkg * flat;
    const ff::sweight_table sw = ff::sweights(mass_model, data, ff::fit(mass_model, data));
    const ff::fit_result lifetime = ff::fit(ff::exponential(t, -1 / tau), data.with_weights(sw[n_sig]));
    // [sweights]
    if (seed == 0) std::cout << lifetime;
    covered += lifetime.valid() && std::abs(lifetime[tau].value - tau.value()) < lifetime[tau].error ? 1 : 0;
  }
  const double share = static_cast<double>(covered) / toys;
  std::cout << "The error covers the true lifetime in " << 100 * share << " % of " << toys
            << " toys; 68.3 +/- 1.5 is right.\n";
  return std::abs(share - 0.683) < 3 * 0.015 ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
