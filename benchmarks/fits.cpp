// Whole fits: their time, and how often they reach the best minimum from a poor start.
#include "migrad.hpp"
#include "support/poor_starts.hpp"

namespace bench {
namespace {

void count_successes(const std::string& name, std::size_t events) {
  constexpr std::size_t trials = 200;
  const reference::model truth{name, reference::purpose::call, events};
  const ff::any_model model = reference::model{name, reference::purpose::fit, events}.pdf();
  const bool small = events < 10'000;
  std::vector<std::array<double, 2>> found;
  std::vector<double> passes;
  std::vector<double> calls;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const ff::likelihood like{model,
                              small ? ff::generate(truth.pdf(), {.events = events, .seed = trial}) : truth.data(),
                              ff::backend{"cpu:1"}};
    const ff::likelihood started = small ? like : reference::poorly_started(like, truth, trial);
    const ff::fit_result ours = ff::fit(started);
    const migrad_outcome theirs = migrad(started);
    found.push_back({ours.nll(), theirs.nll});
    passes.push_back(static_cast<double>(ours.passes()));
    calls.push_back(has_minuit2 ? static_cast<double>(theirs.calls) : NAN);
  }
  // A small sample's best minimum is the lower of the two found; the reference sample's is known.
  const auto successes = [&](std::size_t who) {
    return concat(std::ranges::count_if(found, [&](const auto& nll) {
      return nll[who] < (small ? std::fmin(nll[0], nll[1]) : truth.expected.at("nll").fitted) + 0.01;
    }));
  };
  row({name, small ? "200 samples of 50 events" : "200 poor starts", successes(0), has_minuit2 ? successes(1) : "-",
       cell(median(passes)), cell(median(calls))});
}

/// The host's minimiser and the resident one, from the same poor starts.
void compare_minimisers(const std::string& name, const ff::backend& device) {
  const reference::model truth{name};
  const ff::likelihood like{reference::model{name, reference::purpose::fit}.pdf(), truth.data(), device};
  const auto is_best = [&](const ff::fit_result& fit) {
    return fit.nll() < truth.expected.at("nll").fitted + 0.01;
  };
  std::array<std::size_t, 4> counts{};
  for (std::size_t trial = 0; trial < 200; ++trial) {
    const ff::likelihood started = reference::poorly_started(like, truth, trial);
    const ff::fit_result host = ff::fit(started);
    const ff::fit_result resident = ff::fit(started, {.on_device = true});
    counts[0] += is_best(host) ? 1 : 0;
    counts[1] += is_best(resident) ? 1 : 0;
    counts[2] += is_best(host) && !is_best(resident) ? 1 : 0;
    counts[3] += resident.on_device() ? 0 : 1;
  }
  row({name, concat(counts[0]), concat(counts[1]), concat(counts[2]), concat(counts[3])});
}

} // namespace

void fits() {
  constexpr std::size_t events = 100'000;
  const ff::backend one{"direct:1"};
  table("100,000 events, one thread", {"model", "RooFit fit, ms", "fusefit fit, ms", "ratio", "passes",
                                       "value, ns per event", "with gradient", "ratio"});
  for (const std::string& name : reference::names) {
    const ff::dataset data = events_of(name, events);
    const ff::any_model model = reference::model{name, reference::purpose::fit, events}.pdf();
    const ff::likelihood all_free{reference::model{name, reference::purpose::call, events}.pdf(), data, one};
    const ff::fit_result result = ff::fit({model, data, one});
    if (!result.valid()) throw std::runtime_error(result.summary());
    const auto rival = roofit_fit(describe(model, data), "cpu");
    std::vector<double> gradient = all_free.start();
    const std::vector<double> seconds =
        side_by_side({rival ? task{[&] { check_agreement("RooFit's fit", rival(), result.nll(), 0.01); }} : task{},
                      [&] { ff::fit({model, data, one}); }, calls_of(function_of(all_free), all_free.start()),
                      calls_of([&](std::span<const double> x) { return all_free.nll_and_gradient(x, gradient); },
                               all_free.start())},
                     name == "mass" ? 15 : 7);
    row({name, cell(1e3 * seconds[0]), cell(1e3 * seconds[1]), cell(seconds[0] / seconds[1]),
         concat(result.passes()), per_event(seconds[2], events), per_event(seconds[3], events),
         cell(seconds[3] / seconds[2])});
  }
}

void starts() {
  table("Fits that end within 0.01 of the best minimum",
        {"model", "trial", "fusefit", "Minuit2", "median passes", "Minuit2's median calls"});
  for (const std::size_t events : {10'000U, 50U})
    for (const std::string& name : reference::names) count_successes(name, events);
  for (const ff::device_info& device : ff::devices()) {
    if (!device.usable()) continue;
    table("The same 200 poor starts on " + device.describe(),
          {"model", "the host's minimiser", "on_device", "found only by the host's", "handed over"});
    for (const std::string& name : reference::names) compare_minimisers(name, ff::backend{device.backend_name()});
  }
}

} // namespace bench
