// The angular distribution of B -> K* mu mu, times an efficiency that does not factorise. The values are invented.
#pragma once

#include <fusefit/fusefit.hpp>

#include <numbers>

namespace angular {

namespace ff = fusefit;

// [angular_model]
inline const ff::observable cos_l{"cos_l", -1, 1, {.label = "cos θl"}};
inline const ff::observable cos_k{"cos_k", -1, 1, {.label = "cos θK"}};
inline const ff::observable phi{"phi", -std::numbers::pi, std::numbers::pi, {.label = "φ"}};

inline ff::pdf model() {
  const ff::parameter fl{"fl", 0.6}, s3{"s3", 0.02}, s4{"s4", -0.1}, s5{"s5", -0.2}, afb{"afb", 0.1};
  const ff::parameter s7{"s7", 0.02}, s8{"s8", 0.02}, s9{"s9", 0.02};

  const auto rate = [&](auto cl, auto ck, auto p) {
    const auto sl = sqrt(1 - cl * cl), sk = sqrt(1 - ck * ck);
    const auto cos_2l = 2 * cl * cl - 1, sin_2l = 2 * sl * cl, sin_2k = 2 * sk * ck;
    return (1 - fl) * sk * sk * (3 + cos_2l) / 4 + fl * ck * ck * (1 - cos_2l) + s3 * square(sk * sl) * cos(2 * p) +
           s4 * sin_2k * sin_2l * cos(p) + s5 * sin_2k * sl * cos(p) + 4.0 / 3 * afb * sk * sk * cl +
           s7 * sin_2k * sl * sin(p) + s8 * sin_2k * sin_2l * sin(p) + s9 * square(sk * sl) * sin(2 * p);
  };
  const auto efficiency = [](auto cl, auto ck, auto p) {
    return (1 - 0.4 * cl * cl) * (1 - 0.2 * ck - 0.3 * ck * ck) + 0.05 * cl * cl * cos(2 * p) +
           0.04 * ck * cl * cos(p);
  };
  return ff::shape({cos_l, cos_k, phi}, rate) * ff::shape({cos_l, cos_k, phi}, efficiency);
}
// [angular_model]

} // namespace angular
