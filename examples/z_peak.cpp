// Fits the Z peak with a Breit-Wigner that is convolved with a Crystal Ball, and saves its plot as z_peak.svg.
//
//   z_peak [FILE.csv]
//
// The file has the masses of muon pairs, in GeV, as its column M. Without one, the events are generated.
#include <fusefit/fusefit.hpp>

#include <iostream>

namespace ff = fusefit;

int main(int argc, char** argv) try {
  if (argc > 2) throw ff::usage_error("usage: z_peak [FILE.csv]");
  // [z_peak]
  const ff::observable m{"M", 60, 110, {.unit = "GeV"}};
  const ff::observable offset{"offset", -30, 15};
  const ff::parameter shift{"shift", 0}, sigma{"sigma", 1.5, {.min = 0}};
  const ff::pdf peak =
      ff::convolution(m, ff::breit_wigner(m, 91.1876, 2.4952), ff::crystal_ball(offset, shift, sigma, 1.3, 3.0));
  // [z_peak]
  const ff::parameter n_sig{"n_sig", 300}, n_bkg{"n_bkg", 400}, slope{"slope", -0.03};
  const auto model = n_sig * peak + n_bkg * ff::exponential(m, slope);

  const ff::dataset data = argc > 1 ? ff::read_csv(argv[1], {m}) : ff::generate(model, {.seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  std::cout << result;
  if (!result.valid()) return 1;
  ff::plot(model, data, result, m, {.band = 1}).save("z_peak.svg");
  std::cout << "The plot is in z_peak.svg\n";
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
