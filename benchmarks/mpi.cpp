// All ranks against rank 0 alone, in one run, on ten million events.
#include "problems.hpp"

#include <fusefit/mpi.hpp>

int main() try {
  using namespace bench;
  constexpr std::size_t events = 10'000'000;
  const ff::mpi::environment mpi;
  const ff::backend one{"cpu:1"};
  const ff::dataset all = events_of("etaprime21", events);
  const ff::event_range own = ff::mpi::share(events);
  std::vector<ff::column> columns;
  for (const ff::observable& x : all.observables()) columns.emplace_back(x, all[x].subspan(own.begin, own.size()));
  const ff::any_model model = reference::model{"etaprime21", reference::purpose::call, events}.pdf();
  const ff::likelihood alone{model, all, one};
  const ff::likelihood shared = ff::mpi::join({model, ff::dataset::view(columns), one});
  check_agreement("MPI", shared.nll(), alone.nll(), 1e-13 * std::abs(alone.nll()));

  std::vector<double> single;
  std::vector<double> together;
  const task call_alone = calls_of(function_of(alone), alone.start());
  const task call_together = calls_of(function_of(shared), shared.start());
  for (int round = 0; round < 31; ++round) {
    if (ff::mpi::rank() == 0) single.push_back(seconds_for(call_alone));
    MPI_Barrier(MPI_COMM_WORLD);
    together.push_back(seconds_for(call_together));
  }
  if (ff::mpi::rank() != 0) return 0;
  table("## mpi\n\netaprime21 at 10,000,000 events, ns per event",
        {"one rank", concat(ff::mpi::size(), " ranks"), "ratio"});
  row({per_event(median(single), events), per_event(median(together), events),
       cell(median(single) / median(together))});
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
