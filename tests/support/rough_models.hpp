// Models in which a free parameter moves a kink, a step or an endpoint, for tests and benchmarks.
#pragma once

#include <fusefit/fusefit.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace reference {

namespace ff = fusefit;

struct rough_model {
  std::string name;
  std::size_t events = 0;
  ff::pdf model;
};

inline std::vector<rough_model> rough_models() {
  const ff::observable x{"x", 0, 1};
  const ff::observable energy{"energy", 1, 100};
  const ff::observable m{"m", 5.2, 5.3};
  const ff::parameter a{"a", 0.3};
  const ff::parameter width{"width", 0.1, {.min = 0}};
  const ff::parameter height{"height", 2};
  const ff::parameter knee{"knee", 5};
  const ff::parameter low{"low", 1.5};
  const ff::parameter high{"high", 3};
  const ff::pdf argus = ff::argus(m, ff::parameter{"m0", 5.291}, ff::parameter{"c", -20});
  return {
      {"ramp", 2000, ff::shape(x, [&](auto t) { return 1 + 10 * max(t - a, 0.0); })},
      {"Laplace", 300, ff::shape(x, [&](auto t) { return exp(-abs(t - a) / width); })},
      {"broken power law", 2000,
       ff::shape(energy, [&](auto e) { return pow(e / knee, -select(e < knee, low, high)); })},
      {"step", 1000, ff::shape(x, [&](auto t) { return select(t < a, height, 1.0); })},
      {"box", 500, ff::shape(x, [&](auto t) { return select(abs(t - a) < 0.1, 3.0, 1.0); })},
      {"edge of a uniform", 100, ff::shape(x, [&](auto t) { return select(t > a, 1.0, 0.0); })},
      {"root", 300, ff::shape(x, [&](auto t) { return sqrt(max(t - a, 0.0)); })},
      {"Argus", 1000, argus},
      {"Argus over a uniform", 1000, ff::mix(ff::parameter{"f", 0.8, {.min = 0, .max = 1}}, argus, ff::uniform(m))},
  };
}

} // namespace reference
