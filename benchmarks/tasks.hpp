// The work that is timed. This uses only the public interface, so it also compiles with the last release's headers.
#pragma once

#include "rivals.hpp"
#include "support/reference_models.hpp"

#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

namespace ff = fusefit;

using task = std::function<void()>;

inline ff::dataset events_of(const std::string& name, std::size_t events) {
  return ff::generate(reference::model{name}.pdf(), {.events = events, .seed = 1});
}

inline function function_of(const ff::likelihood& like) {
  return [like](std::span<const double> x) { return like.nll(x); };
}

/// Calls a function with every parameter changed each time, so that no cache helps. The first call is made now.
inline task calls_of(const function& nll, const std::vector<double>& start) {
  if (!nll) return {};
  nll(start);
  return [nll, start, x = start, count = 0]() mutable {
    count = count % 7 + 1;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = start[i] + 1e-9 * count * (1 + std::abs(start[i]));
    if (!std::isfinite(nll(x))) throw std::runtime_error("a timed call was not finite");
  };
}

} // namespace bench
