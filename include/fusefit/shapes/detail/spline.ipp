#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/shapes/detail/edges.hpp>
#include <fusefit/shapes/spline.hpp>

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE std::vector<detail::requirement> shapes::spline::requirements() const {
  constexpr std::size_t most_knots = 1000;
  const auto refuse = [&](const auto&... why) {
    throw model_error(detail::concat("spline(", x.name(), "): ", why...));
  };
  if (knots.size() < 2 || knots.size() > most_knots)
    refuse("it needs from 2 to ", most_knots, " knots, not ", knots.size());
  if (c.size() != knots.size() + 2)
    refuse(knots.size(), " knots need ", knots.size() + 2, " coefficients, not ", c.size());
  if (const std::string fault = detail::fault_of_edges(knots, "knot", x); !fault.empty()) refuse(fault);
  return {};
}

FUSEFIT_INLINE pdf spline(const shapes::axis& x, const std::vector<double>& knots,
                          const std::vector<expression>& c) {
  return shapes::spline{x, knots, c};
}

} // namespace fusefit
