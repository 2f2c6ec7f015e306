// Uses every public name of mpi.hpp in release 0.1. It takes two ranks.
#include <fusefit/fusefit.hpp>
#include <fusefit/mpi.hpp>

#include "check.hpp"

#include <mpi.h>

#include <span>

namespace ff = fusefit;

int main() {
  const ff::mpi::environment mpi;
  check(ff::mpi::size() == 2 && ff::mpi::size(MPI_COMM_SELF) == 1 && ff::mpi::rank(MPI_COMM_SELF) == 0);
  const ff::event_range share = ff::mpi::share(400);
  check(share.begin == 200 * ff::mpi::rank() && share.size() == 200);
  check(ff::mpi::share(400, MPI_COMM_SELF).size() == 400);

  check(ff::mpi::together([] { return 7; }, MPI_COMM_WORLD) == 7);
  check_throws<ff::data_error>([] {
    ff::mpi::together([] {
      if (ff::mpi::rank() == 1) throw ff::data_error{"on one rank"};
    });
  });

  const ff::observable x{"x", -20, 20};
  const ff::parameter mean{"mean", 0.5};
  const auto model = ff::gaussian(x, mean, 2);
  const numbers all = bell(400, 1, 2);
  const std::span own = std::span{all}.subspan(share.begin, share.size());
  const auto make = [&] { return ff::likelihood{model, ff::dataset{{x, own}}}; };
  check_near(ff::mpi::join(make()).nll(numbers{1}), bell_nll(400, 2), 1e-8);
  check(ff::mpi::join(make(), MPI_COMM_SELF).events() == 200);
  const ff::fit_result result = ff::fit(ff::mpi::join(make, MPI_COMM_WORLD));
  check(result.valid() && result.events() == 400);
  check_near(result[mean].value, 1, 0.005);
  check_near(result[mean].error, 0.1, 0.001);

  const ff::toy_options options{.toys = 10, .seed = 3, .events = 100};
  check(ff::mpi::toy_study(model, options, MPI_COMM_WORLD).to_csv() == ff::toy_study(model, options).to_csv());
  return failures == 0 ? 0 : 1;
}
