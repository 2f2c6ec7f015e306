#pragma once

#include <fusefit/math/detail/op.hpp>
#include <fusefit/math/interval.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

using windows = std::vector<interval>;
using box = std::vector<interval>;

/// From the start of the first window to the end of the last.
inline interval span_of(const windows& parts) { return {parts.front().lo, parts.back().hi}; }

/// The windows of a category are single points.
inline bool is_discrete(const windows& parts) { return parts.front().width() == 0; }

/// Every box that takes one window from each axis.
inline std::vector<box> boxes_of(const std::vector<windows>& axes) {
  std::vector<box> boxes{{}};
  for (const windows& axis : axes) {
    std::vector<box> longer;
    for (const box& start : boxes)
      for (const interval window : axis) longer.emplace_back(start).push_back(window);
    boxes = std::move(longer);
  }
  return boxes;
}

inline std::array<interval, 2> halves(interval side) {
  return {{{side.lo, side.middle()}, {side.middle(), side.hi}}};
}

/// The side of a box that takes the largest share of its axis.
inline std::size_t widest_side(std::span<const interval> sides, const std::vector<windows>& axes) {
  const auto share = [&](std::size_t i) {
    return sides[i].width() > 0 ? sides[i].width() / span_of(axes[i]).width() : 0;
  };
  std::size_t widest = 0;
  for (std::size_t i = 1; i < axes.size(); ++i) widest = share(i) > share(widest) ? i : widest;
  return widest;
}

/// The exponent of a density outside its region. It is finite, so that differences of exponents are numbers.
inline constexpr double exponent_outside = -1e300;

inline constexpr double default_tolerance = 1e-11;

/// Monte Carlo events, over which an integral is a weighted mean.
struct sample_points {
  std::shared_ptr<const void> table; ///< keeps the numbers alive, and is the same for copies of one dataset
  std::vector<std::string> names;    ///< of the columns
  std::vector<const double*> columns;
  const double* weights = nullptr; ///< if there are any
  std::size_t size = 0;
  double total_weight = 0;

  [[nodiscard]] double weight(std::size_t event) const { return weights != nullptr ? weights[event] : 1; }
};

struct table_recipe;
class table_source;

/// What a survey integrates over: the windows of dummy variables 0, 1, ...
struct region {
  std::vector<windows> axes;
  double tolerance = default_tolerance;
  std::size_t most_panels = 30'000; ///< along one line, besides those that its cuts make
  /// The survey fails if a boundary that can move lies along its lines, within this share of a range.
  double steepest = 0;

  std::string subject{};            ///< what is integrated, for messages; empty within the library's closed forms
  std::vector<std::string> names{}; ///< of the axes
  std::shared_ptr<const sample_points> sample{}; ///< takes the place of quadrature
  std::shared_ptr<const table_recipe> recipe{};  ///< of a `tabulated` expression
  std::shared_ptr<table_source> tables{};        ///< of its survey in a graph, which fills them
};

} // namespace fusefit::detail
