// A rare peak that takes its width from a control channel, and a fit to sidebands.
#include <fusefit/fusefit.hpp>

#include <iostream>

namespace ff = fusefit;

int main() try {
  const ff::observable m{"m", 5.0, 5.6};
  const ff::parameter mean{"mean", 5.28};
  const ff::parameter sigma{"sigma", 0.02, {.min = 0}};
  const ff::parameter scale{"scale", 1.05};
  const ff::parameter slope{"slope", -2};
  const ff::parameter n_sig{"n_sig", 80, {.min = 0}};
  const ff::parameter n_bkg{"n_bkg", 1500, {.min = 0}};
  const auto rare = n_sig * ff::gaussian(m, mean, scale * sigma) + n_bkg * ff::exponential(m, slope);
  const auto control = ff::gaussian(m, mean, sigma);
  const ff::dataset rare_events = ff::generate(rare, {.seed = 1});
  const ff::dataset control_events = ff::generate(control, {.events = 5000, .seed = 2});

  // [simultaneous]
  const ff::likelihood all = ff::likelihood{rare, rare_events} + ff::likelihood{control, control_events} +
                             ff::constraint(scale, 1.05, 0.02);
  const ff::fit_result result = ff::fit(all);
  const ff::fit_result without = ff::fit(all, {.fixed = {{n_sig, 0}}});
  std::cout << result << "significance: " << ff::likelihood_ratio_test(without, result).significance << " sigma\n";
  // [simultaneous]

  // [sidebands]
  const ff::observable sidebands = m.within({{5.0, 5.2}, {5.36, 5.6}});
  const auto background = n_bkg * ff::exponential(sidebands, slope); // n_bkg counts the events in the sidebands
  const ff::fit_result outside = ff::fit(background, rare_events.within({sidebands}));
  const ff::measurement under_peak = ff::integral(background, outside, {m.within({{5.2, 5.36}})});
  // [sidebands]
  std::cout << "background under the peak: " << under_peak.value << " +/- " << under_peak.error << '\n';
  return result.valid() && outside.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
