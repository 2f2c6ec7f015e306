// A peak over a falling background: generate, fit, profile, plot.
#include <fusefit/fusefit.hpp>

#include <iostream>

int main() try {
  // [first_fit]
  namespace ff = fusefit;

  const ff::observable m{"m", 5.0, 7.0, {.unit = "GeV"}};
  const ff::parameter mean{"mean", 5.28};
  const ff::parameter sigma{"sigma", 0.06, {.min = 0}};
  const ff::parameter slope{"slope", -1.0};
  const ff::parameter fsig{"fsig", 0.3, {.min = 0, .max = 1}};
  const auto model = ff::mix(fsig, ff::gaussian(m, mean, sigma), ff::exponential(m, slope));

  const ff::dataset data = ff::generate(model, {.events = 10'000, .seed = 7}); // or ff::read_csv("events.csv", {m})
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  std::cout << result;
  ff::plot(model, data, result, m).save("fit.svg");
  // [first_fit]

  // [profiles]
  const auto [lower, upper] = ff::profile_interval(like, result, fsig);
  std::cout << "fsig lies in [" << lower << ", " << upper << "]\n";
  ff::plot(ff::scan(like, result, fsig)).save("scan.svg");
  ff::plot({ff::contour(like, result, fsig, sigma), ff::contour(like, result, fsig, sigma, {.probability = 0.95})})
      .save("contour.svg");
  // [profiles]

  // [toys]
  const ff::toy_results study =
      ff::toy_study(model, {.toys = 1000, .seed = 7, .events = 10'000, .at = result.settings()});
  std::cout << study << "p-value of the fit: " << ff::chi_square(model, data, result, m).p_value << '\n';
  ff::plot(study, mean).save("pulls.svg");
  // [toys]
  return result.valid() && study.failed() == 0 ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
