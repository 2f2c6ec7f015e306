// How far the bins of a projection lie from their expectations, in units of their errors.
#pragma once

#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// The sums of the sizes of some weights, and of their squares.
struct weight_sums {
  double sizes = 0;
  double squares = 0;
};

struct projected_bin {
  interval edges;
  double expected = 0;
  double observed = 0; ///< the sum of the weights
  weight_sums positive{};
  weight_sums negative{};
  double grain = 0; ///< if the expectation comes from a Monte Carlo sample, what one of its events adds

  void add(double weight) {
    observed += weight;
    weight_sums& sums = weight < 0 ? negative : positive;
    sums = {sums.sizes + std::abs(weight), sums.squares + weight * weight};
  }

  [[nodiscard]] double squares() const { return positive.squares + negative.squares; }
};

/// A bin of which only the sums are known. `uncertainty` is the variance of what it expects.
inline projected_bin bin_of_sums(interval edges, double expected, double content, double squares,
                                 double uncertainty) {
  projected_bin bin{.edges = edges,
                    .expected = expected,
                    .observed = content,
                    .grain = expected > 0 ? uncertainty / expected : 0};
  (content > 0 ? bin.positive : bin.negative) = {std::abs(content), squares};
  return bin;
}

/// For each bin, the mean sums of a bin around it, from just enough neighbours to hold 20 events' worth of weights.
inline std::vector<weight_sums> local_sums(const std::vector<projected_bin>& bins,
                                           weight_sums projected_bin::* sign) {
  constexpr double enough = 20;
  std::vector<weight_sums> below(1);
  for (const projected_bin& bin : bins)
    below.push_back({below.back().sizes + (bin.*sign).sizes, below.back().squares + (bin.*sign).squares});
  std::vector<weight_sums> means;
  for (std::size_t i = 0; i < bins.size(); ++i)
    for (std::size_t reach = 0; means.size() == i; reach += 1 + reach / 4) {
      const std::size_t first = i - std::min(i, reach);
      const std::size_t end = std::min(i + reach + 1, bins.size());
      const weight_sums sums{below[end].sizes - below[first].sizes, below[end].squares - below[first].squares};
      const auto count = static_cast<double>(end - first);
      if ((sums.squares > 0 && sums.sizes * sums.sizes >= enough * sums.squares) || end - first == bins.size())
        means.push_back({sums.sizes / count, sums.squares / count});
    }
  return means;
}

/// A weighted bin against the model.
struct residual {
  double excess = 0;
  double variance = 0;
  double events = 0; ///< the unweighted count that is expected to be as precise

  [[nodiscard]] double pull() const { return excess == 0 ? 0 : excess / std::sqrt(variance); }
};

/// A bin's own Σw² will not do for its variance: it is smallest just where the bin falls short. So the variance is
/// that of the expected content, made up of such weights as lie around the bin.
inline std::vector<residual> residuals_of(const std::vector<projected_bin>& bins) {
  const std::vector<weight_sums> positive = local_sums(bins, &projected_bin::positive);
  const std::vector<weight_sums> negative = local_sums(bins, &projected_bin::negative);
  std::vector<residual> residuals;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const double weight = positive[i].sizes > 0 ? positive[i].squares / positive[i].sizes : 1;
    const double grain = bins[i].grain;
    const double pooled = (weight * bins[i].expected + grain * std::max(bins[i].observed, 0.0)) / (weight + grain);
    const double variance = (weight + grain) * pooled + weight * negative[i].sizes + negative[i].squares;
    residuals.push_back(
        {bins[i].observed - bins[i].expected, variance, variance / ((weight + grain) * (weight + grain))});
  }
  return residuals;
}

/// Joins neighbours until each expects 1.5 events' worth. Sparser ones would not add up to a χ² distribution.
inline std::vector<residual> without_sparse_bins(const std::vector<residual>& residuals) {
  constexpr double enough = 1.5;
  double events_left = 0;
  for (const residual& r : residuals) events_left += r.events;
  std::vector<residual> joined;
  for (const residual& r : residuals) {
    if (joined.empty() || (joined.back().events >= enough && events_left >= enough)) joined.emplace_back();
    residual& sum = joined.back();
    sum = {sum.excess + r.excess, sum.variance + r.variance, sum.events + r.events};
    events_left -= r.events;
  }
  return joined;
}

inline double half_deviance(double observed, double expected) {
  return (observed > 0 ? observed * std::log(observed / expected) : 0) - (observed - expected);
}

/// The signed root of an unweighted bin's Poisson deviance. Against a Monte Carlo sample, which fluctuates too, it
/// is that of both counts from their common best rate.
inline double deviance_pull(const projected_bin& bin) {
  const double pooled = (bin.expected + bin.grain * bin.observed) / (1 + bin.grain);
  const double half =
      half_deviance(bin.observed, pooled) + (bin.grain > 0 ? half_deviance(bin.expected, pooled) / bin.grain : 0);
  return std::copysign(std::sqrt(std::max(2 * half, 0.0)), bin.observed - bin.expected);
}

/// The mean of a bin's Poisson deviance, which is 1 only for a large expectation.
inline double mean_deviance(double expected) {
  if (expected > 30) return 1 + (1 + 1 / expected) / (6 * expected);
  double sum = 0;
  double chance = std::exp(-expected);
  for (int count = 0; count < 100; chance *= expected / ++count) sum += 2 * chance * half_deviance(count, expected);
  return sum;
}

/// Pulls of unweighted bins whose squares follow the χ² distribution however many and sparse the bins are.
/// Neighbours are joined until each expects three events, and each deviance is divided by its mean.
inline std::vector<double> even_pulls(const std::vector<projected_bin>& bins) {
  constexpr double enough = 3;
  const auto events_of = [](const projected_bin& bin) { return bin.expected / (1 + bin.grain); };
  double events_left = 0;
  for (const projected_bin& bin : bins) events_left += events_of(bin);
  std::vector<projected_bin> joined;
  for (const projected_bin& bin : bins) {
    if (joined.empty() || (events_of(joined.back()) >= enough && events_left >= enough)) joined.emplace_back();
    projected_bin& sum = joined.back();
    sum = bin_of_sums({}, sum.expected + bin.expected, sum.observed + bin.observed, 0,
                      sum.grain * sum.expected + bin.grain * bin.expected);
    events_left -= events_of(bin);
  }
  std::vector<double> pulls;
  for (const projected_bin& bin : joined)
    pulls.push_back(deviance_pull(bin) / std::sqrt(mean_deviance(events_of(bin))));
  return pulls;
}

/// For weighted events or not.
inline std::vector<double> pulls_of(const std::vector<projected_bin>& bins, bool weighted) {
  std::vector<double> pulls;
  if (weighted)
    for (const residual& r : residuals_of(bins)) pulls.push_back(r.pull());
  else
    for (const projected_bin& bin : bins) pulls.push_back(deviance_pull(bin));
  return pulls;
}

/// Those whose squares add up to a χ².
inline std::vector<double> pulls_to_test(const std::vector<projected_bin>& bins, bool weighted) {
  if (!weighted) return pulls_of(bins, false);
  std::vector<double> pulls;
  for (const residual& r : without_sparse_bins(residuals_of(bins))) pulls.push_back(r.pull());
  return pulls;
}

} // namespace fusefit::detail
