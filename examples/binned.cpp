// Fits a histogram: with shapes, with templates from small simulations, and with a choice of backgrounds. Then fits
// a line to some points.
#include <fusefit/fusefit.hpp>

#include <iostream>
#include <vector>

namespace ff = fusefit;

int main() try {
  // [binned]
  const ff::observable m{"m", 2.8, 3.4, {.unit = "GeV"}};
  const ff::binned_data counts{{{m, 12}}, {203, 190, 188, 204, 356, 1012, 751, 207, 139, 118, 131, 109}};

  const ff::parameter n_sig{"n_sig", 1500}, n_bkg{"n_bkg", 2000};
  const ff::parameter mean{"mean", 3.1}, sigma{"sigma", 0.03, {.min = 0}}, slope{"slope", -1};
  const ff::pdf peak = ff::gaussian(m, mean, sigma);
  const auto model = n_sig * peak + n_bkg * ff::exponential(m, slope);

  const ff::likelihood like = ff::binned_likelihood(model, counts);
  const ff::fit_result result = ff::fit(like);
  std::cout << result << "p-value " << ff::chi_square(like, result).p_value << '\n';
  ff::plot(model, counts, result, m).save("binned.svg");
  // [binned]

  const ff::dataset simulated_signal = ff::generate(ff::gaussian(m, 3.093, 0.034), {.events = 3000});
  const ff::dataset simulated_background = ff::generate(ff::exponential(m, -1.1), {.events = 3000});
  // [templates]
  const auto templates = n_sig * ff::histogram(ff::binned_data{counts.axes(), simulated_signal}) +
                         n_bkg * ff::histogram(ff::binned_data{counts.axes(), simulated_background});
  const ff::fit_result wider =
      ff::fit(ff::binned_likelihood(templates, counts, {.method = ff::bin_method::barlow_beeston}));
  // [templates]

  const ff::parameter a1{"a1", 0}, a2{"a2", 0}, index{"index", 3};
  // [alternatives]
  const ff::alternatives choices{{like,
                                  ff::binned_likelihood(n_sig * peak + n_bkg * ff::power_law(m, index), counts),
                                  ff::binned_likelihood(n_sig * peak + n_bkg * ff::chebyshev(m, a1, a2), counts)}};
  const ff::profile_envelope envelope = ff::discrete_profile(choices, n_sig);
  ff::plot(envelope).save("envelope.svg");
  // [alternatives]

  // [points]
  const ff::observable x{"x", 0, 10}, y{"y", -100, 100}, error{"error", 0, 100};
  const ff::dataset points{{x, std::vector{1.0, 2.0, 3.0, 4.0}},
                           {y, std::vector{2.9, 5.2, 6.8, 9.3}},
                           {error, std::vector{0.1, 0.2, 0.2, 0.3}}};
  const ff::parameter offset{"offset", 0}, gain{"gain", 1};
  const ff::fit_result line = ff::fit(ff::least_squares(offset + gain * x, points, y, error));
  // [points]
  std::cout << wider << envelope << line;
  return result.valid() && wider.valid() && envelope.interval.valid && line.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
