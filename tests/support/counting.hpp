// A counting experiment, and its exact answers as sums over the counts.
#pragma once

#include <fusefit/fusefit.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace counting {

namespace ff = fusefit;

struct experiment {
  double background = 0;
  ff::parameter signal{"signal", 1};
  ff::observable x{"x", 0, 1};

  [[nodiscard]] ff::likelihood binned(double seen) const {
    return ff::binned_likelihood((signal + background) * ff::uniform(x),
                                 ff::binned_data{{{x, 1}}, std::vector{seen}});
  }

  [[nodiscard]] ff::likelihood unbinned(std::size_t seen) const {
    return {signal * ff::uniform(x) + background * ff::uniform(x), ff::dataset{{x, std::vector(seen, 0.5)}}};
  }
};

inline double chance_of(int count, double mean) {
  double logarithm = -mean;
  for (int k = 1; k <= count; ++k) logarithm += std::log(mean / k);
  return std::exp(logarithm);
}

inline double at_most(int count, double mean) {
  double sum = 0;
  for (int k = 0; k <= count; ++k) sum += chance_of(k, mean);
  return sum;
}

/// The last place in a range at which something holds.
inline double last_where(const std::function<bool(double)>& holds, double lo, double hi) {
  for (int step = 0; step < 60; ++step) (holds((lo + hi) / 2) ? lo : hi) = (lo + hi) / 2;
  return lo;
}

inline double exact_cls_limit(int seen, double background) {
  return last_where([&](double s) { return at_most(seen, s + background) > 0.05 * at_most(seen, background); }, 0,
                    500);
}

/// Of Feldman and Cousins' ordering.
inline double unified_p_value(int seen, double signal, double background) {
  const double mean = signal + background;
  const auto rank = [&](double n) {
    const double best = std::max(n, background);
    return best - mean + (n > 0 ? n * std::log(mean / best) : 0);
  };
  double sum = 0;
  double chance = std::exp(-mean);
  for (int n = 0; n < 3 * mean + 30; chance *= mean / ++n) sum += rank(n) <= rank(seen) ? chance : 0;
  return sum;
}

} // namespace counting
