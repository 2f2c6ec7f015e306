// Shapes from simulated events: a signal that is morphed between three masses, over a kernel estimate.
#include <fusefit/fusefit.hpp>

#include <cmath>
#include <iostream>

namespace ff = fusefit;

int main() try {
  const ff::observable m{"m", 100, 160};
  const ff::observable score{"score", 0, 1};
  const auto true_signal = [&](double mass) { return ff::crystal_ball(m, mass, 0.02 * mass, 1.5, 3); };
  const auto true_background = ff::exponential(m, -0.02) * ff::exponential(score, -0.02 * m);
  const auto signal_events = [&](double mass) { return ff::generate(true_signal(mass), {.events = 100'000}); };
  const ff::dataset simulated = ff::generate(true_background, {.events = 50'000, .seed = 1});

  // [histograms]
  const ff::pdf lines = ff::interpolated_histogram({{m, {100, 110, 130, 160}}}, {270, 400, 360});
  const ff::pdf surface = ff::interpolated_histogram({{m, 12}, {score, 10}}, simulated, {.order = 2});
  // [histograms]

  // [kernels]
  const ff::pdf background = ff::kernel_estimate(m, simulated, {.mirror = {ff::mirror_at::both}});
  const ff::pdf broad = ff::kernel_estimate({m, score}, simulated, {.adaptive = false, .scale = 2});
  // [kernels]

  // [morph]
  const ff::parameter mass{"mass", 128, {.min = 120, .max = 140}};
  std::vector<ff::morph_point> templates;
  for (const double at : {120.0, 130.0, 140.0})
    templates.push_back({at, ff::kernel_estimate(m, signal_events(at))});
  const ff::pdf signal = ff::morph(mass, templates, {.method = ff::morphing::quantiles});
  // [morph]

  const ff::parameter n_sig{"n_sig", 500};
  const ff::parameter n_bkg{"n_bkg", 5000};
  const ff::dataset data = ff::generate(1000 * true_signal(125) + 4000 * ff::exponential(m, -0.02), {.seed = 2});
  const ff::fit_result result = ff::fit(n_sig * signal + n_bkg * background, data);
  std::cout << lines << '\n' << surface << '\n' << broad << '\n' << result << '\n';
  return result.valid() && std::abs(result[mass].value - 125) < 4 * result[mass].error ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
