// Seeded random trees, with random ranges and parameters, some of them shared, fixed or derived.
#pragma once

#include "support/checks.hpp"

class random_model {
public:
  explicit random_model(std::uint64_t seed) : random_(seed, 99) {
    for (const char* name : {"x", "y"}) {
      const double lo = between(0.5, 3);
      axes_.emplace_back(name, lo, lo + between(1, 4));
    }
  }

  ff::any_model make() {
    if (chance(0.5)) return whole(2);
    std::vector<ff::extended_pdf> terms;
    for (int i = 0; i < 2; ++i) {
      const ff::expression yield = argument(20, 60);
      terms.emplace_back(yield * whole(1));
    }
    return ff::sum(terms);
  }

private:
  double between(double lo, double hi) { return std::lerp(lo, hi, random_.uniform()); }
  bool chance(double p) { return random_.uniform() < p; }

  /// Something whose value is between `lo` and `hi`.
  ff::expression argument(double lo, double hi) {
    const double value = between(lo, hi);
    if (chance(0.1)) return value;
    if (chance(0.2) && !made_.empty()) {
      const ff::parameter& shared = made_[random_.bits() % made_.size()];
      return value * sqrt(shared / shared.value());
    }
    return made_.emplace_back("p" + std::to_string(made_.size()), value,
                              ff::parameter_options{.fixed = chance(0.2)});
  }

  ff::pdf leaf(const ff::observable& x) {
    const double span = x.max() - x.min();
    const ff::expression mean = argument(x.min(), x.max());
    const ff::expression width = argument(0.1 * span, 0.5 * span);
    const ff::expression a = argument(0.5, 2);
    switch (random_.bits() % 13) {
    case 0: return ff::gaussian(x, mean, width);
    case 1: return ff::exponential(x, a - 1.2);
    case 2: return ff::polynomial(x, a, width);
    case 3: return ff::argus(x, x.max() + width, 8 * (a - 1.2));
    case 4: return ff::power_law(x, a);
    case 5: return ff::bifurcated_gaussian(x, mean, width, a);
    case 6: return ff::chebyshev(x, 0.2 * a, 0.1 * width);
    case 7: return ff::bernstein(x, 1.0, a, width);
    case 8: return ff::crystal_ball(x, mean, width, a, 1 + a);
    case 9: return ff::breit_wigner(x, mean, width);
    case 10: return ff::johnson_su(x, mean, width, a - 1, a);
    case 11: return ff::decay(x, a, mean, width);
    default: return ff::shape(x, [](auto t, auto k, auto w) { return exp(-t / k) * (2 + sin(w * t)); }, a, width);
    }
  }

  template <std::invocable Child>
  ff::pdf mixed(Child child) {
    const ff::expression fraction = argument(0.2, 0.8);
    const ff::pdf first = child();
    return ff::mix(fraction, first, child());
  }

  ff::pdf along(const ff::observable& x, int depth) {
    return depth > 0 && chance(0.4) ? mixed([&] { return along(x, depth - 1); }) : leaf(x);
  }

  ff::pdf whole(int depth) {
    if (depth > 0 && chance(0.4)) return mixed([&] { return whole(depth - 1); });
    const ff::pdf first = along(axes_[0], depth);
    return first * along(axes_[1], depth);
  }

  random_stream random_;
  std::vector<ff::observable> axes_;
  std::vector<ff::parameter> made_;
};
