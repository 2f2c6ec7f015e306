// The last rank leaves before the others, in the way that the argument names. mpi_leaving.cmake judges how the job
// ends.
#include <fusefit/mpi.hpp>

#include <chrono>
#include <iostream>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

namespace ff = fusefit;

namespace {

void work(std::string_view way) {
  const bool is_last = ff::mpi::rank() + 1 == ff::mpi::size();
  MPI_Comm comm = MPI_COMM_WORLD;
  if (way == "caught_in_part" || way == "early") // the first rank, and the others
    MPI_Comm_split(MPI_COMM_WORLD, ff::mpi::rank() == 0 ? 0 : 1, 0, &comm);
  const ff::observable x{"x", 0, 2};
  const ff::likelihood like = ff::mpi::join({ff::uniform(x), ff::dataset{{x, std::vector{1.0}}}}, comm);

  if (way == "early") {
    if (is_last) return;
    std::this_thread::sleep_for(std::chrono::seconds{1});
    if (ff::mpi::rank() == 0) std::cout << "NLL " << like.nll() << '\n';
  } else if (way == "unwound_on_all") {
    ff::mpi::together([&] { is_last ? throw ff::data_error("the cause") : void(); });
  } else if (is_last) {
    throw ff::data_error("the cause");
  } else if (way == "unwound_at_barrier") {
    MPI_Barrier(MPI_COMM_WORLD);
  } else {
    std::cout << "NLL " << like.nll() << '\n';
  }
}

} // namespace

int main(int argc, char** argv) {
  const std::string_view way = argc > 1 ? argv[1] : "";
  std::optional<ff::mpi::environment> outside;
  if (!way.starts_with("unwound")) outside.emplace();
  try {
    const ff::mpi::environment inside;
    work(way);
    return 0;
  } catch (const std::exception& fault) {
    std::cerr << fault.what() << '\n';
    return way == "unwound_on_all" ? 0 : 1;
  }
}
