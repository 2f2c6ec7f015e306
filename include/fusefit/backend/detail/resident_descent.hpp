// The interface between a fit and a resident minimiser: one that stays on the device that holds the events, so
// that the host need not wait for every pass.
#pragma once

#include <fusefit/backend/detail/request_data.hpp>
#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/detail/util/polymorphic.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace fusefit::detail {

/// A likelihood's Hessian call in its three stages (prepare, pass, finish), and how to minimise it. It, and what it
/// points to, must outlive the descent.
struct resident_problem {
  /// One of a list of numbers, and the range that it must stay in.
  struct bounded {
    std::size_t number = 0;
    double lo = 0;
    double hi = 0;
  };

  struct constant {
    std::string_view name;
    double value = 0;
  };

  std::span<const double> parameters; ///< all of them, at the start
  std::vector<bounded> free{};        ///< among the parameters

  const tape* prepare = nullptr; ///< from the parameters to the coefficients, the requirements and the imports
  std::vector<bounded> needs{};  ///< the model's requirements, among the outputs of `prepare`
  std::size_t first_import = 0;  ///< where those outputs start that `finish` takes
  request_data pass;             ///< from the coefficients to the totals
  const tape* finish = nullptr;  ///< from the totals, then the imports, to the NLL and its derivatives

  double tolerance = 0;
  std::size_t max_passes = 0;
  double damping = 0;                 ///< of the first step
  double memory = 0;                  ///< as in the host's `tactics`
  std::span<const constant> steering; ///< under the names that kernels/minimise.cl has for them
};

/// `running` must be 0: any other value stops the kernels that are still queued.
enum class resident_outcome : std::uint8_t {
  running,
  converged,
  pass_limit,
  handed_back, ///< it met an impossible start or limit, a saddle or a stall, for which only the host has remedies
};

/// The best point so far. The spans are valid until the descent goes on.
struct resident_progress {
  resident_outcome outcome = resident_outcome::running;
  std::size_t passes = 0;
  std::size_t effort = 0;          ///< the passes that the host's minimiser would have made for the same steps
  bool has_flat = false;           ///< some parameter has no curvature
  double distance = 0;             ///< how far the NLL is estimated to lie above the minimum
  std::span<const double> x;       ///< the free parameters
  std::span<const double> results; ///< the outputs of `finish` there
};

class resident_descent : public polymorphic {
public:
  /// Runs a batch of iterations, and waits for them.
  virtual resident_progress advance() = 0;
};

class resident_host : public polymorphic {
public:
  /// The descent must end before the host is asked for anything else.
  virtual std::unique_ptr<resident_descent> begin_descent(const resident_problem& problem) = 0;
};

} // namespace fusefit::detail
