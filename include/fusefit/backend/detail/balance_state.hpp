#pragma once

#include <fusefit/backend/balance.hpp>

namespace fusefit::detail {

/// How an engine of several parts has shared out the events, if it has yet.
struct balance_state {
  balance_report report;

  [[nodiscard]] bool balanced() const { return !report.split.empty(); }

  /// Makes the engine's next call balance anew.
  void forget_split() { report = {}; }
};

} // namespace fusefit::detail
