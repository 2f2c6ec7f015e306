// What a figure shows, apart from how it is drawn.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/math/interval.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A point with its extent in each direction: error bars, a bin's edges, or a band.
struct mark {
  double x = 0;
  double y = 0;
  interval across{x, x};
  interval along{y, y};
  bool starts_piece = false; ///< a line does not join it to the mark before
};

struct series {
  enum class style : std::uint8_t { points, line, dashed, band, green_band, yellow_band, bars, guide, limits };

  std::string name{};
  style look = style::line;
  std::size_t colour = 0; ///< 0 is black
  std::vector<mark> marks{};
  bool in_legend = true;
  bool shows_width = false; ///< points have a bar across too
};

/// Horizontal lines.
inline series guides_at(const std::vector<double>& levels, interval range, std::string name = {}) {
  series guides{std::move(name), series::style::guide};
  for (const double level : levels) {
    guides.marks.push_back({.x = range.lo, .y = level, .starts_piece = true});
    guides.marks.push_back({range.hi, level});
  }
  return guides;
}

inline std::string with_unit(const std::string& label, const std::string& unit) {
  return unit.empty() ? label : label + " [" + unit + ']';
}

struct tick {
  double value = 0;
  std::string label{}; ///< SVG; empty for a minor tick
};

struct axis {
  std::string label{};
  bool logarithmic = false;
  bool from_zero = false;
  double floor = 0;                ///< a logarithmic axis goes no lower
  std::optional<interval> range{}; ///< else what the marks need
  std::vector<tick> ticks{};       ///< else round numbers
  bool is_reversed = false;        ///< a map's x axis may rise to the left, as longitudes on the sky do
};

/// A value for each of some rectangles, shown by colour.
struct colour_map {
  struct cell {
    interval across;
    interval along;
    double value = 0;
    bool is_blank = false; ///< nothing is there, and nothing is expected
  };

  std::string name{};
  interval range{}; ///< of the colours. One that is centred on 0 has a colour for each sign.
  std::vector<cell> cells{};
  bool is_stretched = false; ///< colours of one sign follow the square root, which shows faint parts
};

/// A nuisance parameter's impacts and pull.
struct ranked_row {
  std::string name;
  double up = 0;
  double down = 0;
  std::optional<interval> pull{};
};

struct chart {
  std::string title{};
  axis x{};
  axis y{};
  std::vector<series> layers{};
  std::vector<series> undrawn{};     ///< only in the CSV
  std::optional<series> pulls{};     ///< in a panel below
  std::vector<colour_map> maps{};    ///< side by side, in place of any series
  std::vector<ranked_row> ranking{}; ///< likewise, from the top down
};

} // namespace fusefit::detail
