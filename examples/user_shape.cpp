// Shapes of one's own, an efficiency times a shape, and a resolution for each event.
#include <fusefit/fusefit.hpp>

#include <iostream>

namespace ff = fusefit;

int main() try {
  const ff::observable time{"t", -1, 10};
  const ff::parameter lifetime{"tau", 1.5, {.min = 0}};
  const ff::parameter rise{"rise", 0.5, {.min = 0}};
  const ff::parameter scale{"scale", 1.1, {.min = 0}};

  // [user_shape]
  // A formula is called once, with expressions. It branches through select, and is normalised numerically.
  const auto turning_on = ff::shape(
      time, [](auto t, auto tau, auto a) { return select(t > 0, exp(-t / tau) * t / (t + a), 0.0); }, lifetime,
      rise);

  // Factors on one observable are normalised together.
  const auto accepted = ff::shape(time, [](auto t) { return 1 - 0.03 * t; }) * ff::decay(time, lifetime, 0.0, 0.2);

  // An observable among the arguments makes a shape conditional on it.
  const ff::observable error{"t_error", 0.05, 0.5};
  const auto per_event = ff::decay(time, lifetime, 0.0, scale * error) * ff::gaussian(error, 0.2, 0.08);
  // [user_shape]

  bool valid = true;
  for (const ff::pdf& model : std::vector<ff::pdf>{turning_on, accepted, per_event}) {
    const ff::fit_result result = ff::fit(model, ff::generate(model, {.events = 20'000, .seed = 1}));
    std::cout << result << '\n';
    valid = valid && result.valid();
  }
  return valid ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
