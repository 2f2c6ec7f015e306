// Fits the decay times and flavour tags of B mesons, and saves its plots as decay_time*.svg.
//
//   decay_time [FILE.csv]
//
// The file has the columns t, tag, eta and t_error. Without one, the events are generated.
#include "decay_time.hpp"

#include <cmath>
#include <iostream>
#include <numbers>

namespace ff = fusefit;
using decay_time::eta;
using decay_time::t;
using decay_time::t_error;
using decay_time::tag;

int main(int argc, char** argv) try {
  if (argc > 2) throw ff::usage_error("usage: decay_time [FILE.csv]");
  // [decay_time_fit]
  const ff::pdf model = decay_time::model();
  const ff::dataset data = argc > 1
                               ? ff::read_csv(argv[1], {t, tag, eta, t_error})
                               : ff::generate(model, {.seed = 1, .conditions = decay_time::conditions(10'000, 2)});
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  std::cout << result << "on " << like.describe() << '\n';
  if (!result.valid()) return 1;

  const double period = 2 * std::numbers::pi / std::abs(result["delta_m"].value);
  ff::plot(model, data, result, t).save("decay_time.svg");
  ff::plot_asymmetry(model, data, result, t, tag, {.bins = 12, .period = period, .band = 1})
      .save("decay_time_asymmetry.svg");
  // [decay_time_fit]
  std::cout << "The plots are in decay_time.svg and decay_time_asymmetry.svg\n";
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
