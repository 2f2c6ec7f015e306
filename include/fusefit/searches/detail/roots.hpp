#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace fusefit::detail {

/// Where a function reaches a `level`, if it rises from 0 at the start of a range, and about linearly. `step` is a
/// guess of the way there, which may be off by many powers of ten. NaN if it stays below, or is NaN on the way.
inline double rise_to(double level, const std::function<double(double)>& f, interval range, double step) {
  struct stop {
    double way = 0;
    double miss = 0;
  };
  stop under{0, -level};
  stop over{infinity, infinity};
  stop last = under;
  double way = std::min(step, range.width());
  for (int tries = 0; tries < 300 && way < largest; ++tries) {
    const double x = way == range.width() ? range.hi : range.lo + way;
    const stop here{way, f(x) - level};
    if (std::isnan(here.miss) || (here.miss < 0 && x == range.hi)) break;
    (here.miss < 0 ? under : over) = here;
    if (std::abs(here.miss) < 1e-6 || over.way - under.way < 1e-7 * way) return x;
    const double secant = way - here.miss * (way - last.way) / (here.miss - last.miss);
    if (over.way == infinity)
      way = std::min({secant > way ? secant : infinity, (here.miss > -0.9 * level ? 4 : 1e3) * way, range.width()});
    else if (secant > under.way && secant < over.way && tries % 5 != 4)
      way = secant;
    else
      way = under.way > 0 ? std::sqrt(under.way) * std::sqrt(over.way) : over.way / 1e3;
    last = here;
  }
  return not_a_number;
}

} // namespace fusefit::detail
