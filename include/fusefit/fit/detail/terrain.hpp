#pragma once

#include <vector>

namespace fusefit::detail {

/// What a search has learnt of the NLL around a weak minimum, for profiles to use. Empty for a strong one.
struct terrain {
  std::vector<double> errors{};              ///< rough ones, to scatter starts by
  std::vector<std::vector<double>> rivals{}; ///< other minima that are nearly as low
  double first_rise = 0;                     ///< of the minimum nearest to the start, above the lowest

  [[nodiscard]] bool is_weak() const { return !errors.empty(); }
};

} // namespace fusefit::detail
