// Fits the angles of B -> K* mu mu decays, and saves its plots as angular_*.svg.
//
//   angular [FILE.csv]
//
// The file has the columns cos_l, cos_k and phi. Without one, the events are generated.
#include "angular.hpp"

#include <iostream>

namespace ff = fusefit;
using angular::cos_k;
using angular::cos_l;
using angular::phi;

int main(int argc, char** argv) try {
  if (argc > 2) throw ff::usage_error("usage: angular [FILE.csv]");
  // [angular_fit]
  const ff::pdf model = angular::model();
  const ff::dataset data =
      argc > 1 ? ff::read_csv(argv[1], {cos_l, cos_k, phi}) : ff::generate(model, {.events = 10'000, .seed = 1});
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  std::cout << result << "on " << like.describe() << '\n';
  if (!result.valid()) return 1;

  for (const ff::observable& angle : {cos_l, cos_k, phi})
    ff::plot(model, data, result, angle).save("angular_" + angle.name() + ".svg");
  ff::plot(model, data, result, cos_l, cos_k, {.x_bins = 20, .y_bins = 20}).save("angular_map.svg");
  // [angular_fit]
  std::cout << "The plots are in angular_*.svg\n";
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
