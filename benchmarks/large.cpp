// A hundred million events on one machine.
#include "problems.hpp"

namespace bench {

void large() {
  constexpr std::size_t events = 100'000'000;
  constexpr std::size_t few = 1'000'000;
  const ff::dataset all = events_of("etaprime21", events);
  std::vector<ff::column> first;
  for (const ff::observable& x : all.observables()) first.emplace_back(x, all[x].first(few));
  const auto like_of = [](const ff::dataset& data, const char* name) {
    return ff::likelihood{reference::model{"etaprime21", reference::purpose::fit, data.size()}.pdf(), data,
                          ff::backend{name}};
  };
  const auto fit_of = [&](const ff::dataset& data) {
    return [&like_of, data] {
      if (!ff::fit(like_of(data, "cpu")).valid()) throw std::runtime_error("a large fit is not valid");
    };
  };
  const std::vector<double> seconds = side_by_side({fit_of(ff::dataset::view(first)), fit_of(all)}, 3);
  const double columns = 3.0 * sizeof(double) * events / (1U << 20U);
  const double difference = std::abs(like_of(all, "cpu").nll() / like_of(all, "reference").nll() - 1);
  table("Fitting etaprime21", {"ns per event at 1,000,000", "at 100,000,000", "ratio",
                               "peak memory over the columns'", "NLL against the reference backend's"});
  row({per_event(seconds[0], few), per_event(seconds[1], events), cell(seconds[1] / events / (seconds[0] / few)),
       decimals(peak_mebibytes() / columns, 3), ff::detail::significant(difference, 2)});
}

} // namespace bench
