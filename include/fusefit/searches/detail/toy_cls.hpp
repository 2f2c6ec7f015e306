// CLs from toys, at strengths that close in on each limit.
#pragma once

#include <fusefit/searches/detail/asymptotic_cls.hpp>
#include <fusefit/searches/detail/p_values.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// CLs+b over CLb. NaN if no toy without a signal reaches the statistic.
inline measurement ratio_of(const measurement& with_signal, const measurement& without) {
  if (!(without.value > 0)) return {not_a_number, not_a_number};
  const double ratio = with_signal.value / without.value;
  return {ratio, std::hypot(with_signal.error, ratio * without.error) / without.value};
}

/// The six curves of CLs are numbered as the expected ones are, with the observed one last.
inline constexpr std::size_t observed_curve = band_sigmas.size();

inline const measurement& cls_on(const cls_point& point, std::size_t curve) {
  return curve == observed_curve ? point.cls : point.expected[curve];
}

class toy_cls {
public:
  explicit toy_cls(analysis& search)
      : search_(&search), alpha_(1 - search.options().confidence), origin_(search.range().lo),
        curves_(observed_curve + (search.strength().blinded() ? 0 : 1)) {}

  /// The toys without a signal serve all the values.
  void add(std::vector<double> values) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    std::erase_if(values, [&](double value) {
      return value == origin_ || std::ranges::count(points_, value, &cls_point::value) != 0;
    });
    if (values.empty()) return;
    std::vector<toy_test> tests;
    for (const double value : values) tests.push_back({value});
    const std::size_t count = search_->options().toys;
    toy_columns without = search_->toys(origin_, tests, sided::deficit, count);
    for (std::size_t i = 0; i < values.size(); ++i)
      points_.push_back(point_at(values[i], search_->toys(values[i], {tests[i]}, sided::deficit, count).front(),
                                 std::move(without[i])));
    std::ranges::sort(points_, {}, &cls_point::value);
  }

  /// Starts with the round strengths on each side of some guesses, and adds more until each limit lies between two
  /// that are near each other.
  void close_in(const std::vector<double>& guesses) {
    constexpr int most_rounds = 40;
    std::vector<double> values;
    for (const double guess : guesses)
      for (const int places : {0, 1}) values.push_back(round_strength(guess, places));
    for (int round = 0; round < most_rounds && !values.empty(); ++round) {
      add(std::exchange(values, {}));
      for (std::size_t curve = 0; curve < curves_; ++curve)
        if (const std::optional<double> value = next_for(curve)) values.push_back(*value);
    }
  }

  /// The root of -ln CLs is nearly a straight line between two points.
  [[nodiscard]] measurement limit(std::size_t curve) const {
    const std::size_t first = first_excluded(curve);
    if (curve >= curves_ || first == 0 || first == points_.size()) return {not_a_number, not_a_number};
    const auto root_of = [&](const cls_point& point) {
      const auto [value, error] = cls_on(point, curve);
      const double cls = value > 0 ? std::min(value, 0.999) : std::min(error, alpha_) / 2;
      const double root = std::sqrt(-std::log(cls));
      return measurement{root, error / cls / (2 * root)};
    };
    const measurement low = root_of(points_[first - 1]);
    const measurement high = root_of(points_[first]);
    const double share = (std::sqrt(-std::log(alpha_)) - low.value) / (high.value - low.value);
    const double width = points_[first].value - points_[first - 1].value;
    return {points_[first - 1].value + share * width,
            std::lerp(low.error, high.error, share) * width / (high.value - low.value)};
  }

  /// Whether so few toys decide a limit that even its error is rough.
  [[nodiscard]] bool is_rough(std::size_t curve) const {
    const std::size_t first = first_excluded(curve);
    return curve < curves_ && first > 0 && is_noisy(cls_on(points_[first - 1], curve));
  }

  /// How many toys with a signal would reach the data at the observed limit. With none, any strength seems
  /// excluded.
  [[nodiscard]] double hits_at_limit() const {
    const cls_point& point = points_[std::min(first_excluded(observed_curve), points_.size() - 1)];
    return alpha_ * point.clb.value * static_cast<double>(point.null_toys.size());
  }

  [[nodiscard]] std::vector<cls_point> points() && { return std::move(points_); }

private:
  static bool is_noisy(const measurement& cls) { return !(cls.error < 0.3 * cls.value); }

  [[nodiscard]] double round_strength(double value, int places_further) const {
    return std::min(origin_ + round_number(std::max(value - origin_, 1e-14 * std::abs(origin_)), places_further),
                    search_->range().hi);
  }

  [[nodiscard]] cls_point point_at(double value, std::vector<double> with_signal,
                                   std::vector<double> without) const {
    cls_point point;
    point.value = value;
    point.statistic =
        search_->strength().blinded() ? not_a_number : one_of(sided::deficit, search_->observed()(value));
    point.null_toys = std::move(with_signal);
    point.alternative_toys = std::move(without);
    const auto tails_of = [&](double statistic) {
      return std::pair{p_value_of(statistic, point.null_toys),
                       p_value_of(statistic, point.alternative_toys, failures::fall_short)};
    };
    std::tie(point.p_value, point.clb) = tails_of(point.statistic);
    point.cls = ratio_of(point.p_value, point.clb);
    for (std::size_t i = 0; i < band_sigmas.size(); ++i) {
      const auto [p_value, clb] =
          tails_of(reached_by(std::exp(log_normal_tail(-band_sigmas[i])), point.alternative_toys));
      point.expected[i] = ratio_of(p_value, clb);
    }
    return point;
  }

  /// The place of the point from which on all are excluded.
  [[nodiscard]] std::size_t first_excluded(std::size_t curve) const {
    std::size_t first = points_.size();
    while (first > 0 && cls_on(points_[first - 1], curve).value <= alpha_) --first;
    return first;
  }

  [[nodiscard]] std::optional<double> next_for(std::size_t curve) const {
    const std::size_t first = first_excluded(curve);
    if (first == 0) // where no toy reaches a strength, none says how far to go
      return cls_on(points_.front(), curve).error < 0.5 ? std::optional{round_strength(points_.front().value, -1)}
                                                        : std::nullopt;
    const cls_point& low = points_[first - 1];
    if (first == points_.size()) {
      // Failed toys keep CLs from falling any further.
      const auto failed = static_cast<double>(failures_in(low.null_toys));
      const bool can_fall = !std::isnan(cls_on(low, curve).value) && low.value < search_->range().hi &&
                            failed < alpha_ * clb_on(low, curve) * static_cast<double>(low.null_toys.size());
      return can_fall ? std::optional{round_strength(low.value, 1)} : std::nullopt;
    }
    const cls_point& high = points_[first];
    const bool is_wide = cls_on(low, curve).value > 4 * cls_on(high, curve).value &&
                         high.value - low.value > 1e-6 * (high.value - origin_);
    return is_wide && !is_noisy(cls_on(low, curve)) && cls_on(low, curve).value > 1.5 * alpha_
               ? std::optional{std::midpoint(low.value, high.value)}
               : std::nullopt;
  }

  static double clb_on(const cls_point& point, std::size_t curve) {
    return curve == observed_curve ? point.clb.value : std::exp(log_normal_tail(-band_sigmas[curve]));
  }

  analysis* search_;
  double alpha_;
  double origin_;
  std::size_t curves_;
  std::vector<cls_point> points_;
};

} // namespace fusefit::detail
