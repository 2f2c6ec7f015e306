// Toy studies, beside RooMCStudy.
#include "problems.hpp"

namespace bench {

void toys() {
  constexpr std::size_t count = 100;
  const ff::any_model model = reference::model{"mass"}.pdf();
  const ff::dataset few = events_of("mass", 10);
  table("Generating and fitting 100 toys of the mass model, ms",
        {"events", "RooMCStudy", "one thread", "two threads", "RooMCStudy / one", "one / two"});
  for (const std::size_t events : {1000U, 100'000U}) {
    const auto rival = roofit_toys(describe(model, few), count, events);
    const auto ours = [&](std::size_t threads) {
      return [=] {
        if (ff::toy_study(model, {.toys = count, .seed = 1, .events = events, .threads = threads}).failed() != 0)
          throw std::runtime_error("a toy failed");
      };
    };
    const auto theirs = [&] {
      if (rival() < count * 9 / 10) throw std::runtime_error("RooMCStudy's fits failed");
    };
    const std::vector<double> seconds =
        side_by_side({rival ? task{theirs} : task{}, ours(1), ours(2)}, events == 1000 ? 15 : 3);
    row({concat(events), cell(1e3 * seconds[0]), cell(1e3 * seconds[1]), cell(1e3 * seconds[2]),
         cell(seconds[0] / seconds[1]), cell(seconds[1] / seconds[2])});
  }
}

} // namespace bench
