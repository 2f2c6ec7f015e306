#pragma once

#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/projection.hpp>
#include <fusefit/inference/goodness.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The model's distribution function at some knots: exact at the edges of the bins, and by quadrature at up to
/// 4,096 of the sorted values between them.
inline std::pair<std::vector<double>, std::vector<double>>
distribution_at(const projection& view, const std::vector<projected_bin>& bins,
                const std::vector<std::pair<double, double>>& sorted) {
  std::vector<double> knots;
  for (const projected_bin& bin : bins) {
    append(knots, {bin.edges.lo, bin.edges.hi});
    for (const interval part : view.inside(bin.edges)) append(knots, {part.lo, part.hi});
  }
  for (std::size_t i = 0; i < sorted.size(); i += sorted.size() / 4096 + 1) knots.push_back(sorted[i].first);
  std::ranges::sort(knots);
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());

  const std::vector<quadrature_point> rule = gauss_legendre(2, 0, 1);
  std::vector<double> points;
  for (std::size_t k = 1; k < knots.size(); ++k)
    for (const quadrature_point& p : rule) points.push_back(std::lerp(knots[k - 1], knots[k], p.x));
  const std::vector<double> density =
      view.is_sampled() ? std::vector(points.size(), 1.0) : view.density(view.model(), 1.0, points);
  const auto mass = [&](std::size_t k) {
    const interval cell{knots[k - 1], knots[k]};
    return view.inside(cell).empty() ? 0
                                     : cell.width() * std::max(smallest, density[2 * k - 2] + density[2 * k - 1]);
  };

  std::vector<double> cumulative{0.0};
  for (const projected_bin& bin : bins) {
    const std::size_t first = cumulative.size();
    std::size_t end = first;
    double sum = 0;
    for (; end < knots.size() && knots[end] <= bin.edges.hi; ++end) sum += mass(end);
    for (std::size_t k = first; k < end; ++k)
      cumulative.push_back(cumulative.back() + (sum > 0 ? bin.expected * (mass(k) / sum) : 0));
  }
  return {knots, cumulative};
}

} // namespace detail

FUSEFIT_INLINE chi_square_test chi_square(const any_model& model, const dataset& data, const fit_result& result,
                                          const observable& x, const chi_square_options& options) {
  const detail::projection view{model, data, result, x, options.cuts};
  std::vector<detail::projected_bin> bins = view.bins(options.bins);
  std::erase_if(bins, [](const detail::projected_bin& bin) { return bin.expected == 0 && bin.squares() == 0; });
  const std::vector<double> pulls = detail::pulls_to_test(bins, data.weighted());
  chi_square_test test;
  for (const double pull : pulls) test.statistic += pull * pull;
  const auto free = std::ranges::count_if(view.parameters(), [&](const parameter& p) { return !result[p].fixed; });
  const std::size_t used = options.fitted.value_or(static_cast<std::size_t>(free)) + (model.extended() ? 0 : 1);
  if (pulls.size() <= used)
    throw usage_error(detail::concat(
        pulls.size(), " bins leave no degree of freedom after the ", used, " that the fit used: ",
        pulls.size() < bins.size() ? "the weighted events are too few to fill more" : "take more bins"));
  test.degrees_of_freedom = pulls.size() - used;
  test.p_value = std::exp(detail::log_chi_square_tail(test.statistic, test.degrees_of_freedom));
  return test;
}

FUSEFIT_INLINE kolmogorov_test kolmogorov_smirnov(const any_model& model, const dataset& data,
                                                  const fit_result& result, const observable& x,
                                                  const std::vector<observable>& cuts) {
  if (detail::is_category(x))
    throw usage_error("the Kolmogorov-Smirnov test needs a continuous observable: for a category, use chi_square");
  const detail::projection view{model, data, result, x, cuts};
  const dataset& events = view.events();
  const double total = events.sum_of_weights();
  if (!(total > 0)) throw data_error("the Kolmogorov-Smirnov test needs events, with a positive sum of weights");
  std::vector<std::pair<double, double>> sorted;
  for (const double value : events[x])
    sorted.emplace_back(value, (events.weighted() ? events.weights()[sorted.size()] : 1) / total);
  std::ranges::sort(sorted);
  const std::vector<detail::projected_bin> bins = view.bins(view.is_sampled() ? 16384 : 256);
  const auto [knots, cumulative] = detail::distribution_at(view, bins, sorted);

  double distance = 0;
  double below = 0;
  double squares = 0;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const double value = next->first;
    double share = 0; // of all events at this value
    for (; next != sorted.end() && next->first == value; ++next) {
      share += next->second;
      squares += next->second * next->second;
    }
    const std::size_t k = detail::find_bin(knots, value);
    const double expected =
        std::lerp(cumulative[k], cumulative[k + 1], (value - knots[k]) / (knots[k + 1] - knots[k])) /
        cumulative.back();
    distance = std::max({distance, std::abs(below - expected), std::abs(below + share - expected)});
    below += share;
  }
  for (const detail::projected_bin& bin : bins)
    squares += bin.grain * bin.expected / (cumulative.back() * cumulative.back());
  const double root = 1 / std::sqrt(squares); // of the effective number of events
  return {distance, detail::kolmogorov_tail(distance * (root + 0.12 + 0.11 / root))}; // Stephens' correction
}

} // namespace fusefit
