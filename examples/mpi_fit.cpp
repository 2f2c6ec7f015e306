// One fit over all ranks, then a toy study dealt out to them.
//
//   mpirun -n 4 mpi_fit [PREFIX]
//
// Rank r reads the column m of PREFIXr.csv. Without a prefix, each generates its share of a million events.
#include <fusefit/fusefit.hpp>
#include <fusefit/mpi.hpp>

#include <iostream>
#include <string>

namespace ff = fusefit;

int main(int argc, char** argv) {
  const ff::mpi::environment mpi;
  try {
    const ff::observable m{"m", 5.0, 7.0};
    const ff::parameter n_sig{"n_sig", 300'000, {.min = 0}};
    const ff::parameter n_bkg{"n_bkg", 700'000, {.min = 0}};
    const auto model =
        n_sig * ff::gaussian(m, ff::parameter{"mean", 5.28}, ff::parameter{"sigma", 0.06, {.min = 0}}) +
        n_bkg * ff::exponential(m, ff::parameter{"slope", -1.0});
    const auto own_events = [&] {
      if (argc > 1) return ff::read_csv(argv[1] + std::to_string(ff::mpi::rank()) + ".csv", {m});
      return ff::generate(model, {.events = ff::mpi::share(1'000'000).size(), .seed = ff::mpi::rank()});
    };

    // [mpi]
    // If one rank cannot read its file, all get its error.
    const ff::likelihood like = ff::mpi::join([&] { return ff::likelihood{model, own_events()}; });
    const ff::fit_result result = ff::fit(like);
    const ff::toy_results study =
        ff::mpi::toy_study(model, {.toys = 200, .seed = 7, .at = {{n_sig, 3000}, {n_bkg, 7000}}});
    if (ff::mpi::rank() == 0) std::cout << result << study;
    // [mpi]
    return result.valid() ? 0 : 1;
  } catch (const std::exception& fault) {
    std::cerr << fault.what() << '\n';
    return 1;
  }
}
