// Models that have no integral in closed form: in a region, conditional, integrated out, and on a sample.
#include <fusefit/fusefit.hpp>

#include <iostream>

namespace ff = fusefit;

int main() try {
  bool all_valid = true;
  const auto fit_and_show = [&](const ff::any_model& model, const ff::dataset& data) {
    const ff::likelihood like{model, data};
    ff::fit_result found = ff::fit(like);
    std::cout << model << '\n' << like.describe() << '\n' << found << '\n';
    all_valid = all_valid && found.valid();
    return found;
  };

  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::parameter width{"width", 0.4, {.min = 0}};
  const ff::parameter shear{"shear", 0.5};
  const auto beam = ff::gaussian(x, shear * y, width) * ff::gaussian(y, 0, 0.5);
  const ff::dataset events = ff::generate(beam, {.events = 5000, .seed = 1});

  // [region]
  const ff::condition in_pipe = x * x + y * y < 1;
  const ff::pdf inside = ff::within(in_pipe, beam);
  const ff::dataset kept = events.within(in_pipe);
  const ff::expression share_in_core = ff::integral(inside, x * x + y * y < 0.25);
  // [region]
  const ff::fit_result result = fit_and_show(inside, kept);
  std::cout << "In the core: " << result.propagate(share_in_core).value << "\n\n";

  const ff::observable t{"t", 0, 8};
  const ff::observable t_error{"t_error", 0.05, 0.5};
  const ff::parameter tau{"tau", 1.5, {.min = 0}};
  // [conditional]
  const auto accepted = ff::shape(t, [](auto u) { return 1 - 0.1 * u; }) * ff::decay(t, tau, 0, t_error);
  // [conditional]
  // [integrated_out]
  const auto with_errors = accepted * ff::gaussian(t_error, 0.2, 0.08);
  const ff::pdf times_alone = ff::integrated_out({t_error}, with_errors);
  // [integrated_out]
  const ff::dataset decays = ff::generate(with_errors, {.events = 5000, .seed = 2});
  fit_and_show(accepted, decays);
  fit_and_show(times_alone, decays);

  const ff::pdf efficiency = ff::shape({x, y}, [](auto u, auto v) { return 1 - 0.8 * square(u * v); });
  const ff::dataset simulated = ff::generate(efficiency, {.events = 500'000, .seed = 3});
  // [sample]
  const ff::pdf seen = ff::normalised_on(simulated, beam);
  // [sample]
  fit_and_show(seen, ff::generate(efficiency * beam, {.events = 5000, .seed = 4}));
  return all_valid ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
