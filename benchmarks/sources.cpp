// Gamma-ray source fits.
#include "migrad.hpp"
#include "support/sky_field.hpp"

namespace bench {
namespace {

/// A loop over photons and sources with std::pow, which skips responses of 0.
function plain_likelihood(const reference::sky_field& field, const ff::sky::observation& seen) {
  const std::span<const double> energies = seen.photons()[field.energy];
  const std::size_t count = field.sources.size();
  std::vector<double> responses(energies.size() * count);
  for (std::size_t s = 0; s < count; ++s)
    for (const auto [photon, value] : seen.component_of(field.sources[s]).responses)
      responses[photon * count + s] = value;
  return [=](std::span<const double> x) {
    double nll = 0;
    std::vector<double> scales;
    for (std::size_t s = 0; s < count; ++s) {
      nll += x[2 * s];
      scales.push_back(x[2 * s] * (1 - x[2 * s + 1]) / (std::pow(1000, 1 - x[2 * s + 1]) - 1));
    }
    for (std::size_t i = 0; i < energies.size(); ++i) {
      double rate = 0;
      for (std::size_t s = 0; s < count; ++s)
        if (const double response = responses[i * count + s]; response != 0)
          rate += scales[s] * std::pow(energies[i], -x[2 * s + 1]) * response;
      nll -= std::log(rate);
    }
    return nll;
  };
}

void ten_sources() {
  const reference::sky_field field{10, 100'000};
  const ff::sky::observation seen = field.observe();
  std::vector<ff::sky::component> components;
  components.reserve(field.sources.size());
  for (const ff::sky::source& source : field.sources) components.push_back(seen.component_of(source));
  const auto build = [&](const std::string& name) {
    return field.started(ff::sky::make_likelihood(seen.photons(), components, ff::backend{name}));
  };
  const ff::likelihood like = build("cpu:1");
  const double best = ff::fit(like).nll();
  const function plain = plain_likelihood(field, seen);

  std::vector<std::string> names;
  std::vector<task> tasks;
  std::vector<std::size_t> trips(4 + 2 * ff::devices().size());
  const auto add = [&](const std::string& name, const std::function<migrad_outcome()>& run) {
    names.push_back(name);
    tasks.emplace_back([&, name, run, place = tasks.size()] {
      const migrad_outcome found = run();
      check_agreement(name, found.nll, best, 0.01);
      trips[place] = found.calls;
    });
  };
  const auto fitted = [](const ff::likelihood& target, bool on_device) {
    const ff::fit_result result = ff::fit(target, {.on_device = on_device});
    if (result.on_device() != on_device) throw std::runtime_error("the fit did not stay on the device");
    return migrad_outcome{result.nll(), result.round_trips()};
  };
  if (has_minuit2) add("plain scalar likelihood, Minuit2", [&] { return migrad(like, plain); });
  if (has_minuit2) add("ours on cpu:1, Minuit2", [&] { return migrad(like); });
  add("fit on cpu:1", [&] { return fitted(like, false); });
  add("fit on cpu:1, with building the likelihood", [&] { return fitted(build("cpu:1"), false); });
  for (const ff::device_info& device : ff::devices()) {
    if (!device.usable()) continue;
    const ff::likelihood on_device = build(device.backend_name());
    std::cout << on_device.describe() << '\n';
    add("fit on " + device.backend_name() + ", the host's loop", [=] { return fitted(on_device, false); });
    add("fit on " + device.backend_name() + ", resident", [=] { return fitted(on_device, true); });
  }
  const std::vector<double> seconds = side_by_side(tasks, 5);
  table(concat("10 sources, ", like.events(), " photons"),
        {"minimiser", "ms", "speed over the first", "calls or round trips"});
  for (std::size_t i = 0; i < names.size(); ++i)
    row({names[i], cell(1e3 * seconds[i]), cell(seconds[0] / seconds[i]), concat(trips[i])});
}

} // namespace

void sources() {
  table("Larger fields on cpu:1, built and fitted",
        {"sources", "photons", "pairs", "seconds", "ns per pair and pass", "pull mean", "pull width",
         "peak MiB so far"});
  for (const auto& [count, photons] : {std::pair{25U, 250'000.0}, {100U, 250'000.0}, {100U, 1'000'000.0}}) {
    const reference::sky_field field{count, photons};
    const ff::sky::observation seen = field.observe();
    std::size_t pairs = 0;
    for (const ff::sky::source& source : field.sources) pairs += seen.component_of(source).responses.size();
    std::optional<ff::likelihood> like;
    std::optional<ff::fit_result> result;
    const double seconds = seconds_for([&] {
      result =
          ff::fit(like.emplace(field.started(ff::sky::make_likelihood(seen, field.sources, ff::backend{"cpu:1"}))));
    });
    if (!result || !like || !result->valid()) throw std::runtime_error("a field's fit is not valid");
    const double pass = side_by_side({[&] { (void)like->hessian(like->start()); }}, 3).front();
    double sum = 0;
    double squares = 0;
    for (const ff::parameter& p : field.truths) {
      const double pull = ((*result)[p].value - p.value()) / (*result)[p].error;
      sum += pull / (2 * count);
      squares += pull * pull / (2 * count);
    }
    row({concat(count), concat(seen.photons().size()), concat(pairs), cell(seconds), per_event(pass, pairs),
         decimals(sum, 2), decimals(std::sqrt(squares - sum * sum), 2), cell(peak_mebibytes())});
  }
  ten_sources();
}

} // namespace bench
