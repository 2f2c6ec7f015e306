// Places numbers along an axis, and chooses its ticks.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/plot/detail/chart.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class scale {
public:
  scale(interval range, bool logarithmic, interval pixels, std::vector<tick> given = {})
      : range_(range), pixels_(pixels), logarithmic_(logarithmic), given_(std::move(given)) {}

  [[nodiscard]] interval range() const { return range_; }
  [[nodiscard]] interval pixels() const { return pixels_; }

  /// Values far outside the range land a little outside the panel, where they are clipped.
  [[nodiscard]] double operator()(double value) const {
    const double share = logarithmic_
                             ? std::log(std::max(value, smallest) / range_.lo) / std::log(range_.hi / range_.lo)
                             : (value - range_.lo) / range_.width();
    return pixels_.lo + pixels_.width() * std::clamp(std::isnan(share) ? -1 : share, -1.0, 2.0);
  }

  [[nodiscard]] std::vector<tick> ticks(double wanted) const {
    if (!given_.empty()) return given_;
    return logarithmic_ && range_.hi > 30 * range_.lo ? decades(wanted) : steps(wanted);
  }

private:
  static std::string minus(std::string text) { return text.starts_with('-') ? text.replace(0, 1, "−") : text; }

  static std::string power_of_ten(double exponent) {
    return concat(R"(10<tspan dy="-7" font-size="12">)", minus(to_text(exponent + 0.0)), "</tspan>");
  }

  [[nodiscard]] std::vector<tick> steps(double wanted) const {
    const double rough = range_.width() / wanted;
    const double decade = std::floor(std::log10(rough));
    const double lead = rough / std::pow(10, decade);
    const int multiple = lead > 7 ? 10 : (lead > 3.2 ? 5 : (lead > 1.4 ? 2 : 1));
    const int parts = multiple == 2 ? 4 : 5;
    const double minor = multiple * std::pow(10, decade) / parts;
    const double size = std::floor(std::log10(magnitude(range_).hi));
    const int places = static_cast<int>(-decade) - (multiple == 10 ? 1 : 0);
    std::vector<tick> all;
    for (int i = 0; i < 200; ++i) {
      const double n = std::ceil(range_.lo / minor - 1e-6) + i;
      if (n * minor > range_.hi + 1e-6 * minor) break;
      tick& next = all.emplace_back(tick{n * minor + 0.0});
      if (std::fmod(n, parts) != 0) continue;
      if (size > -5 && size < 6)
        next.label = minus(decimals(next.value, std::max(0, places)));
      else
        next.label =
            n == 0 ? "0" : minus(significant(next.value / std::pow(10, size), 6)) + "×" + power_of_ten(size);
    }
    return all;
  }

  [[nodiscard]] std::vector<tick> decades(double wanted) const {
    const int first = static_cast<int>(std::floor(std::log10(range_.lo)));
    const int last = static_cast<int>(std::ceil(std::log10(range_.hi)));
    const int every = 1 + static_cast<int>((last - first) / (wanted + 3));
    std::vector<tick> all;
    for (int exponent = first; exponent <= last; ++exponent)
      for (int digit = 1; digit < (every == 1 ? 10 : 2); ++digit)
        if (const double value = digit * std::pow(10, exponent);
            value >= range_.lo * (1 - 1e-9) && value <= range_.hi * (1 + 1e-9))
          all.push_back({value, digit == 1 && exponent % every == 0 ? power_of_ten(exponent) : ""});
    return all;
  }

  interval range_;
  interval pixels_;
  bool logarithmic_;
  std::vector<tick> given_;
};

/// The range that shows the marks' extents, with these shares of it as margins.
inline interval range_for(const axis& along, const std::vector<series>& layers, interval mark::* extent,
                          interval margins) {
  if (along.range) return *along.range;
  interval seen{infinity, -infinity};
  for (const series& layer : layers)
    for (const mark& m : layer.marks)
      for (const double value : {(m.*extent).lo, (m.*extent).hi})
        if (std::isfinite(value) && (value > 0 || !along.logarithmic))
          seen = {std::min(seen.lo, value), std::max(seen.hi, value)};
  if (seen.lo > seen.hi) seen = {1, 1};
  if (along.logarithmic) {
    seen.lo = std::max(seen.lo, std::min(along.floor, seen.hi));
    const double ratio = std::max(seen.hi / seen.lo, 2.0);
    return {seen.lo / std::pow(ratio, margins.lo), seen.lo * std::pow(ratio, 1 + margins.hi)};
  }
  if (along.from_zero) seen.lo = std::min(seen.lo, 0.0);
  const double width = seen.width() > 0 ? seen.width() : std::max(1.0, std::abs(seen.lo));
  return {along.from_zero && seen.lo == 0 ? 0 : seen.lo - margins.lo * width, seen.lo + (1 + margins.hi) * width};
}

} // namespace fusefit::detail
