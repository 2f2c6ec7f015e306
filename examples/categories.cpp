// An efficiency from events that pass or fail a trigger, and one fit to two runs.
#include <fusefit/fusefit.hpp>

#include <iostream>
#include <string>

namespace ff = fusefit;

int main() try {
  // [efficiency]
  const ff::observable pt{"pt", 0, 60, {.unit = "GeV"}};
  const ff::category trigger{"trigger", {"fail", "pass"}};
  const ff::parameter plateau{"plateau", 0.9, {.min = 0, .max = 1}}, half{"half", 20}, width{"width", 6};
  const ff::pdf turn_on = ff::efficiency(trigger, "pass", plateau * erfc((half - pt) / width) / 2);

  const ff::dataset probes = ff::generate(turn_on * ff::exponential(pt, -0.03), {.events = 5000, .seed = 1});
  const ff::fit_result measured = ff::fit(turn_on, probes);
  ff::plot_efficiency(turn_on, probes, measured, pt, trigger.only({"pass"}), {.band = 1}).save("efficiency.svg");
  // [efficiency]

  // [runs]
  const ff::observable m{"m", 5.0, 5.6};
  const ff::category run{"run", {"first", "second"}};
  const ff::parameter mean{"mean", 5.28}, slope{"slope", -2};
  const ff::any_model model = ff::simultaneous(run, [&](const std::string& state) {
    const ff::parameter n_sig{"n_sig_" + state, 500}, n_bkg{"n_bkg_" + state, 2000};
    const ff::parameter sigma{"sigma_" + state, 0.02, {.min = 0}};
    return n_sig * ff::gaussian(m, mean, sigma) + n_bkg * ff::exponential(m, slope);
  });

  const ff::dataset data = ff::generate(model, {.seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  ff::plot(model, data, result, m, {.cuts = {run.only({"second"})}, .band = 1}).save("second_run.svg");
  // [runs]
  std::cout << measured << result;
  return measured.valid() && result.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
