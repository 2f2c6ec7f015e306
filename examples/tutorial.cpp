// The program of docs/first-fit.md: count the signal in a file of masses.
// [includes]
#include <fusefit/fusefit.hpp>

#include <fstream>
#include <iostream>

namespace ff = fusefit;
// [includes]

int main() try {
  // [model]
  const ff::observable m{"m", 5.0, 5.6, {.label = "Mass", .unit = "GeV"}};
  const ff::parameter mean{"mean", 5.28};
  const ff::parameter sigma{"sigma", 0.02, {.min = 0}};
  const ff::parameter slope{"slope", -2.0};
  const ff::parameter n_sig{"n_sig", 1000};
  const ff::parameter n_bkg{"n_bkg", 9000};
  const auto model = n_sig * ff::gaussian(m, mean, sigma) + n_bkg * ff::exponential(m, slope);
  // [model]

  // [events]
  const ff::dataset made_up = ff::generate(model, {.seed = 1});
  std::ofstream file{"masses.csv"};
  file << "m\n";
  for (const double mass : made_up[m]) file << mass << '\n';
  file.close();

  const ff::dataset data = ff::read_csv("masses.csv", {m});
  // [events]

  // [fit]
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  std::cout << result;
  if (!result.valid()) return 1;

  const auto [lower, upper] = ff::profile_interval(like, result, n_sig);
  const ff::measurement purity = result.propagate(n_sig / (n_sig + n_bkg));
  std::cout << result[n_sig].value << " signal events, from " << lower << " to " << upper << '\n'
            << "purity " << purity.value << " +/- " << purity.error << '\n';
  ff::plot(model, data, result, m).save("masses.svg");
  // [fit]
  return 0;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
