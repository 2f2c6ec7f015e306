#pragma once

#include "support/reference_models.hpp"

#include <fusefit/detail/math/random.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace reference {

/// Yields and widths off by up to 3 times, and means by up to 2 widths.
inline ff::likelihood poorly_started(ff::likelihood like, const model& truth, std::size_t trial) {
  ff::detail::random_stream random{5, trial};
  for (const ff::parameter& p : std::vector{like.parameters()}) {
    const std::string& name = p.name();
    const double draw = 2 * random.uniform() - 1;
    if (name.ends_with("mean"))
      like.set(p, p.value() + 2 * draw * truth[name.substr(0, name.size() - 4) + "sigma"].value());
    else if (p.min() == 0)
      like.set(p, std::min(truth[name].value() * std::pow(3, draw), 0.99 * p.max()));
  }
  return like;
}

} // namespace reference
