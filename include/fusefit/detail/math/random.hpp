// Random numbers that depend on the seed alone: the standard library's distributions differ between its makers.
#pragma once

#include <fusefit/detail/math/constants.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

namespace fusefit::detail {

/// The finaliser of SplitMix64.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
  return x ^ (x >> 31U);
}

/// Blackman and Vigna's xoshiro256++. Each (seed, stream) starts its own sequence.
class random_stream {
public:
  random_stream(std::uint64_t seed, std::uint64_t stream) {
    constexpr std::uint64_t golden = 0x9E3779B97F4A7C15U;
    std::uint64_t counter = scramble(seed + golden) ^ scramble(scramble(stream) + 2 * golden);
    for (std::uint64_t& word : state_) word = scramble(counter += golden);
  }

  [[gnu::always_inline]] std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17U;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return result;
  }

  /// In (0, 1).
  [[gnu::always_inline]] double uniform() {
    return (static_cast<double>(static_cast<std::int64_t>(bits() >> 12U)) + 0.5) * 0x1p-52;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * pi * uniform());
  }

  /// Marsaglia and Tsang's method.
  double gamma(double shape) {
    if (shape < 1) {
      const double larger = gamma(shape + 1);
      return larger * std::pow(uniform(), 1 / shape);
    }
    const double d = shape - 1.0 / 3;
    for (;;) {
      const double z = normal();
      const double cube = std::pow(1 + z / std::sqrt(9 * d), 3);
      if (cube > 0 && std::log(uniform()) < z * z / 2 + d * (1 - cube + std::log(cube))) return d * cube;
    }
  }

  /// Counts the arrivals of a unit-rate process: in long jumps while they surely fall short, then one by one.
  std::size_t poisson(double mean) {
    std::size_t count = 0;
    while (mean > 200) {
      // A jump passes the mean with a chance below 1e-22.
      const double jump = std::floor(mean - 10 * std::sqrt(mean));
      mean -= gamma(jump);
      count += static_cast<std::size_t>(jump);
    }
    const double least = std::exp(-mean);
    for (double product = uniform(); product > least; product *= uniform()) ++count;
    return count;
  }

  /// The same in a time that does not grow with the mean, by Hörmann's transformed rejection. Stored toy studies
  /// rely on the numbers of the other.
  double quick_poisson(double mean) {
    if (mean < 30) return static_cast<double>(poisson(mean));
    const double b = 0.931 + 2.53 * std::sqrt(mean);
    const double a = 0.02483 * b - 0.059;
    for (;;) {
      const double u = uniform() - 0.5;
      const double height = uniform();
      const double room = 0.5 - std::abs(u);
      const double k = std::floor((2 * a / room + b) * u + mean + 0.43);
      if (room >= 0.07 && height <= 0.9277 - 3.6224 / (b - 2)) return k;
      if (k < 1) continue; // 0 has a chance below 1e-13
      const double stirling = (1 - 1 / (30 * k * k)) / (12 * k);
      const double chance =
          std::exp(k - mean - k * std::log1p((k - mean) / mean) - stirling) / std::sqrt(2 * pi * k);
      if (height * (1.1239 + 1.1328 / (b - 3.4)) <= chance * (a / (room * room) + b)) return k;
    }
  }

  /// Counts the uniform numbers below `chance`. While they are many, it draws their median and goes on with a half.
  std::size_t binomial(std::size_t trials, double chance) {
    if (chance >= 1) return trials;
    std::size_t count = 0;
    while (trials > 64) {
      const std::size_t rank = trials / 2 + 1;
      const double below = gamma(static_cast<double>(rank));
      const double median = below / (below + gamma(static_cast<double>(trials + 1 - rank)));
      const bool is_hit = median < chance;
      count += is_hit ? rank : 0;
      trials = is_hit ? trials - rank : rank - 1;
      chance = is_hit ? (chance - median) / (1 - median) : chance / median;
    }
    for (; trials > 0; --trials) count += uniform() < chance ? 1U : 0U;
    return count;
  }

  /// Deals some trials out in proportion to the weights.
  void multinomial(std::size_t trials, std::span<const double> weights, std::span<double> counts) {
    std::partial_sum(weights.begin(), weights.end(), counts.begin());
    for (std::size_t i = weights.size(); i-- > 0;) {
      const std::size_t count = weights[i] > 0 ? binomial(trials, weights[i] / counts[i]) : 0;
      counts[i] = static_cast<double>(count);
      trials -= count;
    }
  }

private:
  std::array<std::uint64_t, 4> state_{};
};

} // namespace fusefit::detail
