// What the programs of release 0.1 share: checks, and events that need no random numbers.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numbers>
#include <source_location>
#include <string>
#include <vector>

using numbers = std::vector<double>;
using place = std::source_location;

inline int failures = 0;

inline void check(bool holds, const std::string& what = "this check fails", place at = place::current()) {
  if (holds) return;
  std::cerr << at.file_name() << ':' << at.line() << ": " << what << '\n';
  ++failures;
}

inline void check_near(double found, double wanted, double margin, place at = place::current()) {
  check(std::abs(found - wanted) <= margin, std::to_string(found) + " is not " + std::to_string(wanted), at);
}

template <class Error, std::invocable Work>
void check_throws(Work work, place at = place::current()) {
  try {
    work();
    check(false, "nothing is thrown", at);
  } catch (const Error& fault) {
    check(*fault.what() != 0, "the error has no text", at);
  }
}

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

inline std::string text_of(const std::string& file) {
  std::ifstream in{file};
  return {std::istreambuf_iterator<char>{in}, {}};
}

/// The middles of `count` equal steps from `lo` to `hi`.
inline numbers evenly(std::size_t count, double lo, double hi) {
  numbers values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = lo + (hi - lo) * (static_cast<double>(i) + 0.5) / static_cast<double>(count);
  return values;
}

/// Quantiles of a Gaussian, scaled to have exactly this mean and standard deviation.
inline numbers bell(std::size_t count, double mean, double sigma) {
  numbers values = evenly(count, 0, 1);
  double variance = 0;
  for (double& value : values) {
    double z = 0;
    for (int halving = 0; halving < 50; ++halving)
      z += std::ldexp(std::erfc(-z / std::numbers::sqrt2) / 2 < value ? 4 : -4, -halving);
    value = z;
    variance += z * z / static_cast<double>(count);
  }
  for (double& value : values) value = mean + sigma * value / std::sqrt(variance);
  return values;
}

/// The NLL of a Gaussian of this width, for bell(count, mean, sigma) of the same mean.
inline double bell_nll(double count, double sigma) {
  return count * (0.5 + std::log(sigma * std::sqrt(2 * std::numbers::pi)));
}
