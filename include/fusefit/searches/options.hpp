// What significances, limits and intervals share. Each is about one parameter, the *strength* of a signal, such as
// its yield. All other free parameters are nuisance parameters.
#pragma once

#include <fusefit/fit/estimate.hpp>
#include <fusefit/inference/alternatives.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace fusefit {

namespace detail {
class team;
} // namespace detail

/// Processes that share the toys of a search. `ff::mpi::ranks()` gives those of an MPI job.
using process_team = std::shared_ptr<const detail::team>;

/// How a hypothesis is tested.
struct search_options {
  double confidence = 0.95; ///< of a limit or an interval, between 0.5 and 1
  /// For each hypothesis. With 0, the asymptotic formulae take their place; but feldman_cousins takes 5,000.
  std::size_t toys = 0;
  std::uint64_t seed = 0;             ///< a toy depends on this, its hypothesis and its own number alone
  double no_signal = 0;               ///< the strength without a signal, which is also its least physical value
  std::optional<double> signal{};     ///< the strength for an expected significance, if not the likelihood's start
  std::vector<double> values{};       ///< the strengths at which to compute CLs; chosen as needed if there are none
  std::size_t threads = 0;            ///< for toys; 0 leaves it to the backend
  std::filesystem::path checkpoint{}; ///< a file to save toys in, and to resume from
  std::ostream* progress = nullptr;   ///< where to draw a progress bar for each set of toys
  process_team ranks{};               ///< all of which must make the same call, and get the same result
};

/// What every result of a search says of itself.
struct search_report {
  std::string name{};     ///< of the strength
  bool valid = true;      ///< false if the numbers cannot be trusted; the notes then say why
  bool blinded = false;   ///< the strength is, so all that was observed is NaN
  std::size_t toys = 0;   ///< all that were fitted, for all hypotheses
  std::size_t failed = 0; ///< those of them in which a fit failed. They count against a discovery or an exclusion.
  std::vector<std::string> notes{}; ///< such as a warning of too few events for the asymptotic formulae
};

/// The test of one strength. `plot` draws the distributions of its statistic, if they come from toys.
struct hypothesis_test {
  double value = 0;     ///< the strength that is tested
  double statistic = 0; ///< of the data
  /// The chance of a statistic that is at least as large if the strength has that value, and its error from the
  /// number of toys.
  measurement p_value{};
  std::vector<double> null_toys{}; ///< the statistic in toys of that strength; NaN where a fit failed
  /// The same in toys of the alternative: with the signal for a discovery, and without any for a limit.
  std::vector<double> alternative_toys{};
};

} // namespace fusefit
