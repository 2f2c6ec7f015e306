// Each shape over a flat background, beside RooFit.
#include "problems.hpp"

namespace bench {

void shapes() {
  constexpr std::size_t events = 100'000;
  const ff::backend one{"direct:1"};
  const ff::observable x{"x", 1, 5};
  auto next = [count = 0](double value) mutable { return ff::parameter{concat('p', count++), value}; };

  std::vector<double> contents(50);
  for (std::size_t i = 0; i < contents.size(); ++i) contents[i] = static_cast<double>(1 + i * (50 - i));

  table("mix(f, shape, uniform) at 100,000 events on one thread, ns per event",
        {"shape", "RooFit cpu", "fusefit", "ratio"});
  for (const ff::pdf& shape :
       {ff::uniform(x), ff::gaussian(x, next(3), next(0.3)), ff::exponential(x, next(-1)),
        ff::polynomial(x, next(0.2), next(0.1)), ff::argus(x, next(5.1), next(-2)), ff::power_law(x, next(2.2)),
        ff::bifurcated_gaussian(x, next(3), next(0.2), next(0.4)),
        ff::chebyshev(x, next(-0.3), next(0.1), next(0.02)),
        ff::bernstein(x, next(1), next(0.4), next(0.5), next(0.1)),
        ff::crystal_ball(x, next(3), next(0.2), next(1.5), next(3)),
        ff::double_crystal_ball(x, next(3), next(0.2), next(1.1), next(2.5), next(1.6), next(6)),
        ff::breit_wigner(x, next(3), next(0.2)), ff::voigtian(x, next(3), next(0.2), next(0.1)),
        ff::johnson_su(x, next(3), next(0.3), next(-0.2), next(1.2)), ff::decay(x, next(1.5), next(1.5), next(0.2)),
        ff::histogram(x, contents)}) {
    const std::string name = ff::any_model{shape}.declared()->name;
    const ff::pdf model =
        ff::mix(next(0.7), shape, name == "uniform" ? ff::exponential(x, next(-1)) : ff::uniform(x));
    const ff::dataset data = ff::generate(model, {.events = events, .seed = 1});
    const ff::likelihood like{model, data, one};
    problem given = describe(model, data);
    given.histogram = contents;
    const function rival = roofit_call(given, "cpu");
    // RooFit integrates some shapes numerically, to about 1e-7.
    if (rival) check_agreement("RooFit's " + name, rival(like.start()), like.nll(), 1e-6 * events);
    const std::vector<double> seconds =
        side_by_side({calls_of(rival, like.start()), calls_of(function_of(like), like.start())}, 15);
    row({name, per_event(seconds[0], events), per_event(seconds[1], events), cell(seconds[0] / seconds[1])});
  }

  const reference::model mass{"mass"};
  const ff::dataset data = events_of("mass", events);
  const auto peak = [](auto m, auto mean, auto sigma) { return exp(-0.5 * square((m - mean) / sigma)); };
  const auto fall = [](auto m, auto slope) { return exp(slope * m); };
  const ff::likelihood built_in{mass.pdf(), data, one};
  const ff::likelihood own{ff::mix(mass["fsig"], ff::shape(mass.m, peak, mass["mean"], mass["sigma"]),
                                   ff::shape(mass.m, fall, mass["slope"])),
                           data, one};
  check_agreement("ff::shape", own.nll(), built_in.nll(), 1e-10 * events);
  const std::vector<double> seconds =
      side_by_side({calls_of(function_of(built_in), own.start()), calls_of(function_of(own), own.start())}, 15);
  table("The mass model, ns per event", {"built in", "with ff::shape", "ratio"});
  row({per_event(seconds[0], events), per_event(seconds[1], events), cell(seconds[1] / seconds[0])});
}

} // namespace bench
