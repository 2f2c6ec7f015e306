// A tagged decay-time fit beside RooBDecay, and convolutions beside RooFFTConvPdf.
#include "decay_time.hpp"
#include "problems.hpp"

namespace bench {
namespace {

constexpr std::size_t flavour_events = 100'000;

/// Times a call and a fit of both. RooFit's NLLs are not exact here, so the table shows how far off they are.
void race_roofit(const std::string& name, const ff::any_model& model, const ff::dataset& data,
                 const problem& theirs, const std::string& backend, std::size_t rounds,
                 const std::string& error = "-") {
  const ff::backend one{"cpu:1"};
  const ff::likelihood like{model, data, one};
  const ff::fit_result result = ff::fit(like);
  if (!result.valid()) throw std::runtime_error(result.summary());
  const function call = roofit_call(theirs, backend);
  const double difference = call ? call(like.start()) - like.nll() : NAN;
  const auto fit = roofit_fit(theirs, backend);
  const std::vector<double> seconds = side_by_side(
      {calls_of(call, like.start()), calls_of(function_of(like), like.start()),
       fit ? task{[&] { check_agreement("RooFit's fit", fit(), result.nll(), 1e-3 * flavour_events); }} : task{},
       [&] { ff::fit({model, data, one}); }},
      rounds);
  row({name, cell(1e3 * seconds[0]), cell(1e3 * seconds[1]), cell(seconds[0] / seconds[1]), cell(1e3 * seconds[2]),
       cell(1e3 * seconds[3]), cell(seconds[2] / seconds[3]), call ? ff::detail::significant(difference, 2) : "-",
       error});
}

void race_decay() {
  using decay_time::t;
  using decay_time::t_error;
  const ff::category tag = decay_time::tag.only({"Bbar", "B"});
  const ff::parameter tau{"tau", 1.52 * 1.1, {.min = 0.1, .max = 10}}, delta_m{"delta_m", 17.77};
  const ff::parameter c{"c", 0.3}, s{"s", 0.2};
  const ff::pdf model = ff::b_decay(
      {t, tag}, {.tau = tau, .delta_gamma = 0.085, .delta_m = delta_m, .sinh = 0.4, .cos = c * tag, .sin = s * tag},
      {0.0, 1.1 * t_error});
  const ff::dataset data = ff::generate(
      model, {.seed = 1, .at = {{tau, 1.52}}, .conditions = decay_time::conditions(flavour_events, 2)});
  problem theirs = describe_inputs(model, data);
  theirs.model = {"b_decay", 0, places_of({tau, 0.085, delta_m, 1.0, 0.4, c, s, 0.0, 1.1}, theirs)};
  // The cpu backend has the quicker call, but under Minuit it is far slower than the legacy one.
  race_roofit("tagged decay, cpu backend", model, data, theirs, "cpu", 1);
  race_roofit("tagged decay, legacy backend", model, data, theirs, "legacy", 3);
}

/// RooFit takes the kernel in x itself, and cuts it off where its buffer ends. Errors are from a tighter accuracy.
void race_convolution(const std::string& name, const ff::observable& x, const ff::pdf& signal,
                      const ff::pdf& kernel, const ff::pdf& kernel_in_x, const std::vector<ff::setting>& truth) {
  const ff::pdf model = ff::convolution(x, signal, kernel);
  const ff::dataset data = ff::generate(model, {.events = flavour_events, .seed = 1, .at = truth});
  const ff::dataset probes = ff::generate(ff::uniform(x), {.events = 1000, .seed = 1});
  const std::vector<double> exact =
      ff::log_density(ff::convolution(x, signal, kernel, {.accuracy = 1e-12}), probes);
  const auto worst = [&](const std::vector<double>& found) {
    double most = 0;
    for (std::size_t i = 0; i < found.size(); ++i) most = std::max(most, std::abs(found[i] - exact[i]));
    return found.empty() ? "-" : ff::detail::significant(most, 1);
  };
  for (const int bins : {1000, 10'000}) {
    const auto for_roofit = [&](const ff::dataset& events) {
      problem theirs = describe_inputs(model, events);
      theirs.model = {"convolution",
                      0,
                      {},
                      {describe(*signal.built().lowered, theirs), describe(*kernel_in_x.built().lowered, theirs)}};
      theirs.fft_bins = bins;
      return theirs;
    };
    race_roofit(concat(name, ", ", bins, " bins"), model, data, for_roofit(data), "cpu", 5,
                worst(roofit_log_density(for_roofit(probes))) + "; " + worst(ff::log_density(model, probes)));
  }
}

} // namespace

void flavour() {
  table("100,000 events, one thread, ms",
        {"model", "RooFit call", "fusefit call", "ratio", "RooFit fit", "fusefit fit", "ratio",
         "difference of the NLLs", "largest error of ln f: RooFit; fusefit"});
  race_decay();

  const ff::observable m{"m", 60, 110}, offset{"offset", -30, 15};
  const ff::parameter shift{"shift", 0}, sigma{"sigma", 1.65, {.min = 0.1, .max = 10}};
  race_convolution("Breit-Wigner and Crystal Ball", m, ff::breit_wigner(m, 91.1876, 2.4952),
                   ff::crystal_ball(offset, shift, sigma, 1.3, 3.0), ff::crystal_ball(m, shift, sigma, 1.3, 3.0),
                   {{sigma, 1.5}});

  const ff::observable x{"x", -10, 30};
  const ff::parameter place{"place", 5}, scale{"scale", 1.1, {.min = 0.1, .max = 10}},
      width{"width", 2.2, {.min = 0.1, .max = 10}};
  const ff::pdf blur = ff::gaussian(x, 0.0, width);
  race_convolution("Landau and Gaussian", x, ff::landau(x, place, scale), blur, blur, {{scale, 1}, {width, 2}});
}

void flavour_toys() {
  table("300 toys of the example decay_time, with 10,000 events each", {"parameter", "mean pull", "width"});
  const ff::toy_results toys =
      ff::toy_study(decay_time::model(), {.toys = 300, .seed = 1, .conditions = decay_time::conditions(10'000, 2)});
  for (const ff::parameter& p : toys.parameters())
    row({p.name(), decimals(toys.pull(p).mean, 2), decimals(toys.pull(p).width, 2)});
  std::cout << '\n' << toys.failed() << " fits failed.\n";
}

} // namespace bench
