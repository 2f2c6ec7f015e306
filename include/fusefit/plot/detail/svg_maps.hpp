// Draws a chart's colour maps as SVG, side by side.
#pragma once

#include <fusefit/plot/detail/svg_canvas.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>

namespace fusefit::detail {

class map_writer : public svg_canvas {
public:
  explicit map_writer(const chart& shown) {
    const double top = shown.title.empty() ? 40 : 72;
    open(margin + pitch * static_cast<double>(shown.maps.size()) - 20, top + side + 68, shown.title, margin);
    const scale y{shown.y.range.value_or(interval{0, 1}), false, {top + side, top}};
    write_upright(28, y.pixels().middle(), shown.y.label);
    for (double left = margin; const colour_map& map : shown.maps) {
      const scale x{shown.x.range.value_or(interval{0, 1}), false,
                    shown.x.is_reversed ? interval{left + side, left} : interval{left, left + side}};
      draw_cells(map, x, y);
      draw_axes(x, y, {4, 5}, true);
      draw_key(map, left + side + 10, y.pixels());
      write(x.pixels().middle(), top - 12, "middle", xml_text(map.name), R"( font-size="19")");
      write(x.pixels().middle(), top + side + 54, "middle", xml_text(shown.x.label), R"( font-size="19")");
      left += pitch;
    }
    close();
  }

private:
  static constexpr double margin = 96;
  static constexpr double side = 340;
  static constexpr double pitch = side + 140;

  /// Both ramps keep their order in grey, and for colour-blind readers.
  static std::string colour_of(const colour_map& map, double value) {
    using ramp = std::array<std::array<double, 3>, 5>;
    constexpr ramp rising{{{255, 247, 200}, {150, 215, 170}, {50, 160, 185}, {35, 85, 160}, {15, 25, 80}}};
    constexpr ramp both_signs{{{20, 80, 160}, {130, 185, 220}, {242, 242, 242}, {240, 160, 120}, {170, 25, 40}}};
    const ramp& colours = map.range.lo == -map.range.hi ? both_signs : rising;
    const double share = std::clamp((value - map.range.lo) / map.range.width(), 0.0, 1.0);
    const double place = 4 * (map.is_stretched ? std::sqrt(share) : share);
    const std::size_t below = std::min<std::size_t>(static_cast<std::size_t>(place), 3);
    const auto channel = [&](std::size_t c) {
      return std::lround(std::lerp(colours[below][c], colours[below + 1][c], place - static_cast<double>(below)));
    };
    return concat("rgb(", channel(0), ',', channel(1), ',', channel(2), ')');
  }

  void draw_cells(const colour_map& map, const scale& x, const scale& y) {
    add("<g shape-rendering=\"crispEdges\">\n");
    for (const auto& [across, along, value, is_blank] : map.cells)
      if (!is_blank && !std::isnan(value))
        fill(concat('M', at(x(across.lo), y(along.lo)), 'H', decimals(x(across.hi), 2), 'V',
                    decimals(y(along.hi), 2), 'H', decimals(x(across.lo), 2), 'Z'),
             colour_of(map, value), 1);
    add("</g>\n");
  }

  void draw_key(const colour_map& map, double left, interval pixels) {
    constexpr int steps = 48;
    colour_map key{.range = map.range, .is_stretched = map.is_stretched};
    for (int i = 0; i < steps; ++i) {
      const interval step{map.range.lo + map.range.width() * i / steps,
                          map.range.lo + map.range.width() * (i + 1) / steps};
      key.cells.push_back({{0, 1}, step, step.middle()});
    }
    const scale x{{0, 1}, false, {left, left + 14}};
    const scale z{map.range, false, pixels};
    draw_cells(key, x, z);
    stroke(frame_of(x, z), "#000000", 1);
    for (const auto& [value, label] : z.ticks(5))
      if (!label.empty()) write(left + 19, z(value) + 5, "start", label, R"( font-size="14")");
  }
};

} // namespace fusefit::detail
