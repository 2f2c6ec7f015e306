// Draws a chart's ranking as SVG: a row for each name, with its pull on the left and its impacts on the right.
#pragma once

#include <fusefit/plot/detail/svg_canvas.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>

namespace fusefit::detail {

class ranking_writer : public svg_canvas {
public:
  explicit ranking_writer(const chart& shown) {
    std::size_t longest = 0;
    double most_pull = 2.4;
    double most_shift = 0;
    for (const ranked_row& row : shown.ranking) {
      longest = std::max(longest, row.name.size());
      most_pull = std::max(most_pull, row.pull ? 1.1 * magnitude(*row.pull).hi : 0);
      most_shift = std::max({most_shift, 1.1 * std::abs(row.up), 1.1 * std::abs(row.down)});
    }
    const double left = 30 + 9.5 * static_cast<double>(longest);
    const double top = shown.title.empty() ? 40 : 72;
    const double bottom = top + row_height * static_cast<double>(shown.ranking.size());
    const scale rows{{0, 1}, false, {bottom, top}, {{0}}};
    const scale pulls{{-most_pull, most_pull}, false, {left, left + side}};
    const double reach = most_shift > 0 && std::isfinite(most_shift) ? most_shift : 1;
    const scale shifts{{-reach, reach}, false, {left + side + 40, left + 2 * side + 40}};

    open(shifts.pixels().hi + 40, bottom + 68, shown.title, left);
    for (const double level : {-1.0, 0.0, 1.0})
      stroke(concat('M', at(pulls(level), top), 'V', bottom), "#999999", 1, R"( stroke-dasharray="3 3")");
    for (double y = top + row_height / 2; const ranked_row& row : shown.ranking) {
      write(left - 10, y + 6, "end", xml_text(row.name));
      if (row.pull) {
        stroke(concat('M', at(pulls(row.pull->lo), y), 'H', decimals(pulls(row.pull->hi), 2)), "#000000", 1.6);
        fill(dot_at(pulls(row.pull->middle()), y), "#000000", 1);
      }
      draw_bar({shifts(0), shifts(row.up)}, y - bar_height, of_up);
      draw_bar({shifts(0), shifts(row.down)}, y, of_down);
      y += row_height;
    }
    draw_key(shifts.pixels().lo, top, of_up, "Parameter at +1σ");
    draw_key(shifts.pixels().middle() + 10, top, of_down, "at −1σ");
    for (const scale& x : {pulls, shifts}) draw_axes(x, rows, {4, 1}, true);
    write(pulls.pixels().middle(), bottom + 54, "middle", "Pull", R"( font-size="19")");
    write(shifts.pixels().middle(), bottom + 54, "middle", xml_text(shown.x.label), R"( font-size="19")");
    close();
  }

private:
  static constexpr double side = 340;
  static constexpr double row_height = 34;
  static constexpr double bar_height = 11;
  static constexpr const char* of_up = "#d55e00";
  static constexpr const char* of_down = "#0072b2";

  void draw_bar(interval across, double top, const char* colour) {
    fill(concat('M', at(across.lo, top), 'H', decimals(across.hi, 2), 'v', bar_height, 'H', decimals(across.lo, 2),
                'Z'),
         colour, 0.8);
  }

  void draw_key(double left, double top, const char* colour, const std::string& text) {
    draw_bar({left, left + 22}, top - 22, colour);
    write(left + 28, top - 11, "start", text, R"( font-size="16")");
  }
};

} // namespace fusefit::detail
