// CLs from the asymptotic distributions of q-tilde: Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727.
#pragma once

#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/searches/cls.hpp>
#include <fusefit/searches/detail/analysis.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace fusefit::detail {

inline constexpr std::array band_sigmas{-2.0, -1.0, 0.0, 1.0, 2.0};
inline constexpr std::size_t median_place = 2;

/// The logarithms of CLs+b and of CLb.
struct log_tails {
  double with_signal = 0;
  double without = 0;

  /// For a sample whose best strength, free of its bound, lies `sigmas` above that of no signal. The Asimov
  /// sample's statistic has the root `expected`.
  static log_tails at(double sigmas, double expected) {
    return {log_normal_tail(expected - sigmas), log_normal_tail(-sigmas)};
  }

  /// For a sample whose statistic has the root `observed`.
  static log_tails of(double observed, double expected) {
    if (observed == infinity) return {-infinity, 0};
    return at(observed <= expected ? expected - observed : (expected - observed * observed / expected) / 2,
              expected);
  }

  [[nodiscard]] double ratio() const { return with_signal - without; }
};

class asymptotic_cls {
public:
  explicit asymptotic_cls(analysis& search) : search_(&search), asimov_(&search.asimov(search.range().lo)) {}

  [[nodiscard]] expected_band expected() const {
    const interval range = search_->reach();
    const double alpha = 1 - search_->options().confidence;
    expected_band limits;
    double unit = search_->sensitivity() / 2;
    for (std::size_t i = 0; i < limits.size(); ++i) {
      const double root = band_sigmas[i] + sigmas_at_tail(std::log(alpha) + log_normal_tail(-band_sigmas[i]));
      limits[i].value = rise_to(root, [&](double value) { return asimov_->root_below(value); }, range, root * unit);
      if (!std::isnan(limits[i].value)) unit = (limits[i].value - range.lo) / root;
    }
    return limits;
  }

  /// The root of -ln CLs is nearly a straight line in the strength, from the best one on.
  [[nodiscard]] double observed(const expected_band& expected) const {
    const auto root = [&](double value) { return std::sqrt(std::abs(tails_at(value).ratio())); };
    const double median = expected[median_place].value - search_->range().lo;
    return rise_to(std::sqrt(-std::log1p(-search_->options().confidence)), root, search_->reach(),
                   search_->observed().best().strength - search_->range().lo +
                       (median > 0 ? median : search_->sensitivity()));
  }

  [[nodiscard]] cls_point at(double value) const {
    cls_point point;
    point.value = value;
    for (std::size_t i = 0; i < band_sigmas.size(); ++i)
      point.expected[i].value = std::exp(log_tails::at(band_sigmas[i], asimov_->root_below(value)).ratio());
    const bool hidden = search_->strength().blinded();
    const log_tails tails = hidden ? log_tails{not_a_number, not_a_number} : tails_at(value);
    point.statistic = hidden ? not_a_number : std::pow(search_->observed().root_below(value), 2);
    point.p_value.value = std::exp(tails.with_signal);
    point.clb.value = std::exp(tails.without);
    point.cls.value = std::exp(tails.ratio());
    return point;
  }

private:
  [[nodiscard]] log_tails tails_at(double value) const {
    const double expected = asimov_->root_below(value);
    return expected == 0 ? log_tails{} : log_tails::of(search_->observed().root_below(value), expected);
  }

  analysis* search_;
  statistic_curve* asimov_;
};

} // namespace fusefit::detail
