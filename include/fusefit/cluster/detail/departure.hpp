// Ends the job when a rank leaves while others still need it. MPI itself would let them wait for ever.
//
// Before each collective call a rank knocks at the next one, with an empty message, and takes the knock of the one
// before. A rank that is leaving has answered all the knocks of the calls that it made. If another comes, it is
// from a call that can never end.
#pragma once

#include <fusefit/detail/util/text.hpp>

#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <optional>
#include <string>
#include <thread>

namespace fusefit::detail {

/// Carries the knocks, apart from the program's own messages. It exists only where the library has started MPI.
inline std::optional<MPI_Comm> knocks;

/// The ranks on either side of this one in a communicator, by their numbers in the whole job.
class neighbours {
public:
  neighbours() = default;

  neighbours(MPI_Comm comm, int rank, int size) {
    if (!knocks || size == 1) return;
    MPI_Group part{};
    MPI_Group whole{};
    MPI_Comm_group(comm, &part);
    MPI_Comm_group(*knocks, &whole);
    const std::array around{(rank + size - 1) % size, (rank + 1) % size};
    MPI_Group_translate_ranks(part, 2, around.data(), whole, ranks_.data());
    MPI_Group_free(&part);
    MPI_Group_free(&whole);
    for (int& other : ranks_)
      if (other == MPI_UNDEFINED) other = MPI_PROC_NULL; // it belongs to another job
  }

  /// Returns MPI's status.
  [[nodiscard]] int knock() const {
    if (!knocks) return MPI_SUCCESS;
    return MPI_Sendrecv(nullptr, 0, MPI_CHAR, ranks_[1], 0, nullptr, 0, MPI_CHAR, ranks_[0], 0, *knocks,
                        MPI_STATUS_IGNORE);
  }

private:
  std::array<int, 2> ranks_{MPI_PROC_NULL, MPI_PROC_NULL};
};

inline void end_job(const std::string& why) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::cout.flush();
  std::cerr << concat("fusefit: rank ", rank, ' ', why, ", so the job ends\n") << std::flush;
  (void)std::fflush(nullptr);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/// Ends MPI once all ranks have come here. A rank that has `failed` waits only a few seconds, since the others may
/// be in MPI calls of the program's own, which do not knock.
inline void depart(bool failed) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{5};
  MPI_Request everyone{};
  MPI_Ibarrier(*knocks, &everyone);
  for (int arrived = 0; MPI_Test(&everyone, &arrived, MPI_STATUS_IGNORE) == MPI_SUCCESS && arrived == 0;) {
    int knocked = 0;
    MPI_Status knock{};
    MPI_Iprobe(MPI_ANY_SOURCE, 0, *knocks, &knocked, &knock);
    if (knocked != 0)
      end_job(concat("has left while rank ", knock.MPI_SOURCE, " waits for it in a collective call"));
    if (failed && std::chrono::steady_clock::now() > deadline) end_job("has left with an exception");
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  MPI_Comm_free(&*knocks);
  knocks.reset();
  MPI_Finalize();
}

} // namespace fusefit::detail
