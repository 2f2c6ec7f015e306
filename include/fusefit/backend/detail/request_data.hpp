#pragma once

#include <span>
#include <vector>

namespace fusefit::detail {

struct pass;
struct sample;

/// What a request points to. The samples, and what the plan does with each, are in the same order.
struct request_data {
  const std::vector<sample>* samples = nullptr;
  const pass* plan = nullptr;
  std::span<const double> coefficients; ///< of all samples; empty where the request is only announced
};

} // namespace fusefit::detail
