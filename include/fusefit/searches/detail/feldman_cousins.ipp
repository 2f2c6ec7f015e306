#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/searches/detail/analysis.hpp>
#include <fusefit/searches/detail/p_values.hpp>
#include <fusefit/searches/feldman_cousins.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <numeric>
#include <utility>

namespace fusefit {
namespace detail {

/// Tests strengths one by one. With few events the p-value is a saw's edge, and the accepted strengths have gaps.
/// So it walks outwards in small steps, well past the first that is rejected, and the interval spans the gaps.
class neyman_construction {
public:
  explicit neyman_construction(analysis& search)
      : search_(&search), alpha_(1 - search.options().confidence),
        toys_(search.options().toys != 0 ? search.options().toys : 5000) {
    if (alpha_ * static_cast<double>(toys_) < 5)
      throw usage_error(concat(toys_, " toys are too few for a confidence of ", search.options().confidence,
                               ": take ", std::ceil(50 / alpha_), " or more"));
  }

  /// `side` is -1 or 1.
  measurement end(double side) {
    constexpr int most_steps = 200;
    const double best = search_->observed().best().strength;
    const double boundary = side < 0 ? search_->range().lo : search_->range().hi;
    if (best == boundary || (std::isfinite(boundary) && side < 0 && is_accepted(boundary))) return {boundary, 0};
    const double reach = reach_of(side, boundary);
    const double step = round_number(reach / 10);
    double inside = best;
    double outside = not_a_number;
    for (int i = 0; i < most_steps && inside != boundary; ++i) {
      const double value = std::clamp(step * (std::round((best + side * 0.7 * reach) / step) + side * i),
                                      search_->range().lo, search_->range().hi);
      if (is_accepted(value)) {
        inside = value;
        outside = not_a_number;
      } else if (std::isnan(outside)) {
        outside = value;
      }
      if (value == boundary || test(value).p_value.value < alpha_ / 3 || is_hopeless(value)) break;
    }
    if (inside == boundary) return {boundary, 0};
    if (std::isnan(outside)) {
      search_->fail("the interval has no end: the p-value does not fall, or too many toys fail");
      return {not_a_number, not_a_number};
    }
    while (std::abs(outside - inside) > step / 20)
      if (const double middle = std::midpoint(inside, outside); is_accepted(middle))
        inside = middle;
      else
        outside = middle;
    return {outside, std::hypot(error_of_end(reach), outside - inside)};
  }

  [[nodiscard]] std::vector<hypothesis_test> points() && {
    std::vector<hypothesis_test> all;
    for (auto& [value, made] : tests_) all.push_back(std::move(made));
    return all;
  }

private:
  /// Of a Gaussian's central interval.
  [[nodiscard]] double sigmas() const { return sigmas_at_tail(std::log(alpha_ / 2)); }

  /// The way to where the interval would end with many events.
  double reach_of(double side, double boundary) {
    statistic_curve& observed = search_->observed();
    const double best = observed.best().strength;
    const auto root = [&](double way) {
      return std::sqrt(std::abs(observed(std::clamp(best + side * way, search_->range().lo, search_->range().hi))));
    };
    const double room = std::abs(boundary - best);
    const double way = rise_to(sigmas(), root, {0, room}, best != 0 ? std::abs(best) / 2 : 1);
    return std::isnan(way) ? (std::isfinite(room) ? room : 1) : way;
  }

  /// The error of the p-value over its slope, which is taken to be a Gaussian's.
  [[nodiscard]] double error_of_end(double reach) const {
    const double z = sigmas();
    return std::sqrt(alpha_ * (1 - alpha_) / static_cast<double>(toys_)) * reach /
           (z * sqrt_2 / sqrt_pi * std::exp(-z * z / 2));
  }

  const hypothesis_test& test(double value) {
    const auto [place, is_new] = tests_.try_emplace(value);
    hypothesis_test& made = place->second;
    if (!is_new) return made;
    made = {value, one_of(sided::both, search_->observed()(value))};
    if (made.statistic == infinity) return made;
    made.null_toys = search_->toys(value, {{value}}, sided::both, toys_).front();
    made.p_value = p_value_of(made.statistic, made.null_toys);
    return made;
  }

  bool is_accepted(double value) { return !(test(value).p_value.value <= alpha_); }

  /// Whether failed fits are all that keeps the p-value up.
  bool is_hopeless(double value) {
    const hypothesis_test& made = test(value);
    return !(p_value_of(made.statistic, made.null_toys, failures::fall_short).value > alpha_ / 10);
  }

  analysis* search_;
  double alpha_;
  std::size_t toys_;
  std::map<double, hypothesis_test> tests_;
};

} // namespace detail

FUSEFIT_INLINE unified_interval feldman_cousins(const alternatives& like, const parameter& strength,
                                                const search_options& options) {
  using namespace detail;
  if (strength.blinded()) throw usage_error(concat("an interval would unblind '", strength.name(), '\''));
  analysis search{like, strength, options};
  neyman_construction construction{search};
  unified_interval found;
  found.confidence = options.confidence;
  found.lower = construction.end(-1);
  found.upper = construction.end(1);
  if (!std::isnan(found.upper.value)) search.check_beyond(found.upper.value);
  found.best = search.observed().best().strength;
  found.points = std::move(construction).points();
  static_cast<search_report&>(found) = search.report();
  return found;
}

} // namespace fusefit
