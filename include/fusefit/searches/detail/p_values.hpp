// From the statistics of toys to p-values.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/fit/estimate.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace fusefit::detail {

/// With few events, many toys have just the statistic of the data. Their fits differ by less than this.
inline constexpr double same_statistic = 1e-4;

/// With its binomial error. No hit at all is as uncertain as one.
inline measurement share_of(std::size_t hits, std::size_t toys) {
  const double share = static_cast<double>(hits) / static_cast<double>(toys);
  return {share, std::sqrt(std::max(static_cast<double>(hits), 1.0) * (1 - share)) / static_cast<double>(toys)};
}

inline std::size_t failures_in(const std::vector<double>& toys) {
  return static_cast<std::size_t>(std::ranges::count_if(toys, [](double toy) { return std::isnan(toy); }));
}

/// What a toy counts as if a fit of it has failed. The caller picks what is cautious.
enum class failures : std::uint8_t { reach, fall_short };

/// The share of the toys that reach a statistic.
inline measurement p_value_of(double statistic, const std::vector<double>& toys,
                              failures failed = failures::reach) {
  if (std::isnan(statistic)) return {not_a_number, not_a_number};
  const auto reaches = [&](double toy) {
    return std::isnan(toy) ? failed == failures::reach : toy >= statistic - same_statistic;
  };
  return share_of(static_cast<std::size_t>(std::ranges::count_if(toys, reaches)), toys.size());
}

/// The statistic that this share of the toys reach, among those whose fits succeeded.
inline double reached_by(double share, std::vector<double> toys) {
  std::erase_if(toys, [](double toy) { return std::isnan(toy); });
  if (toys.empty()) return not_a_number;
  const auto place = toys.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(toys.size()));
  std::nth_element(toys.begin(), place, toys.end(), std::greater{});
  return *place;
}

/// The largest of 1, 1.2, 1.5, ... 8.2 times a power of ten that is not above x, or one that is so many places
/// further on. Toys are made at such round strengths, which a checkpoint finds again on any machine.
inline double round_number(double x, int places_further = 0) {
  constexpr std::array series{1.0, 1.2, 1.5, 1.8, 2.2, 2.7, 3.3, 3.9, 4.7, 5.6, 6.8, 8.2};
  constexpr int count = series.size();
  const auto at = [&](int place) {
    const int decade = (place + 400 * count) / count - 400;
    return series[static_cast<std::size_t>(place - decade * count)] * std::pow(10.0, decade);
  };
  int place = static_cast<int>(std::floor(std::log10(x) * count)) + 2;
  while (at(place) > x * (1 + 1e-6)) --place;
  return at(place + places_further);
}

} // namespace fusefit::detail
