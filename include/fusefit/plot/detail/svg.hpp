// Draws a chart as SVG.
#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/plot/detail/svg_canvas.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

class svg_writer : public svg_canvas {
public:
  explicit svg_writer(const chart& shown) {
    const double top = shown.title.empty() ? 22 : 50;
    const double bottom = top + 420;
    const double lowest = shown.pulls ? bottom + 130 : bottom;
    const double height = lowest + 68;
    open(800, height, shown.title, left);

    const scale x{range_for(shown.x, shown.layers, &mark::across, {0.06, 0.06}),
                  shown.x.logarithmic,
                  {left, right},
                  shown.x.ticks};
    const auto [y, legend_left] = make_room_for_legend(shown, x, {bottom, top});
    draw_panel(shown.layers, x, y, shown.y.label, 6, !shown.pulls);
    draw_legend(shown.layers, legend_left, top);
    if (shown.pulls) draw_pulls(*shown.pulls, x, {lowest, bottom + 14});
    write((left + right) / 2, lowest + 54, "middle", xml_text(shown.x.label), R"( font-size="19")");
    close();
  }

private:
  static constexpr double left = 108;
  static constexpr double right = 772;
  static constexpr double legend_row = 23;

  /// Black, then Okabe and Ito's colours, which stay apart for colour-blind readers, then the grey of guides.
  static std::string_view colour_of(const series& layer) {
    constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d"};
    if (layer.look == series::style::guide) return "#999999";
    if (layer.look == series::style::green_band) return "#3fbf4f";
    if (layer.look == series::style::yellow_band) return "#ffd92e";
    return layer.colour == 0 ? "#000000" : colours[(layer.colour - 1) % colours.size()];
  }

  static double legend_width(const std::vector<series>& layers) {
    std::size_t longest = 0;
    for (const series& layer : layers) longest = std::max(longest, layer.in_legend ? layer.name.size() : 0);
    return std::min(right - left - 40, 48 + 8.6 * static_cast<double>(longest));
  }

  /// Puts the legend at the top, right, left or centre, and raises the axis until no mark is under it.
  static std::pair<scale, double> make_room_for_legend(const chart& shown, const scale& x, interval pixels) {
    const double width = legend_width(shown.layers);
    const double depth =
        pixels.hi + 22 + legend_row * static_cast<double>(std::ranges::count_if(shown.layers, &series::in_legend));
    for (int raised = 0;; ++raised) {
      const scale y{range_for(shown.y, shown.layers, &mark::along, {0.06, 0.08 + 0.08 * raised}),
                    shown.y.logarithmic, pixels};
      for (const double start : {right - 16 - width, left + 20, (left + right - width) / 2}) {
        const auto is_under = [&](const mark& m) {
          return interval{start - 8, start + width + 8}.contains(x(m.x)) && y(m.along.hi) < depth;
        };
        const auto is_clear = [&](const series& layer) { return std::ranges::none_of(layer.marks, is_under); };
        if (raised == 15 || std::ranges::all_of(shown.layers, is_clear)) return {y, start};
      }
    }
  }

  void draw_series(const series& layer, const scale& x, const scale& y) {
    const std::string_view colour = colour_of(layer);
    std::string path;
    std::string dots;
    std::string back;
    for (const mark& m : layer.marks) {
      const std::string centre = at(x(m.x), y(m.y));
      const std::string width = concat('M', at(x(m.across.lo), y(m.y)), 'L', at(x(m.across.hi), y(m.y)));
      switch (layer.look) {
      case series::style::points:
        path += concat('M', at(x(m.x), y(m.along.lo)), 'L', at(x(m.x), y(m.along.hi)));
        dots += dot_at(x(m.x), y(m.y));
        if (layer.shows_width) path += width;
        break;
      case series::style::limits: path += concat(width, 'M', centre, "v22m-5 -8l5 8l5 -8"); break;
      case series::style::bars:
        path += concat('M', at(x(m.across.lo), y(0)), 'L', at(x(m.across.lo), y(m.y)), 'L',
                       at(x(m.across.hi), y(m.y)), 'L', at(x(m.across.hi), y(0)), 'Z');
        break;
      case series::style::band:
      case series::style::green_band:
      case series::style::yellow_band:
        if (m.starts_piece) path += std::exchange(back, {});
        path += concat(back.empty() ? 'M' : 'L', at(x(m.x), y(m.along.hi)));
        back.insert(0, concat('L', at(x(m.x), y(m.along.lo))));
        break;
      default: path += concat(path.empty() || m.starts_piece ? 'M' : 'L', centre);
      }
    }
    switch (layer.look) {
    case series::style::limits:
    case series::style::points: stroke(path, colour, 1.3); return fill(dots, colour, 1);
    case series::style::bars: return fill(path, colour, 0.6);
    case series::style::band: return fill(path + back, colour, 0.25);
    case series::style::green_band:
    case series::style::yellow_band: return fill(path + back, colour, 1);
    case series::style::line: return stroke(path, colour, 2.6);
    case series::style::dashed: return stroke(path, colour, 2.1, R"( stroke-dasharray="8 4")");
    case series::style::guide: return stroke(path, colour, 1, R"( stroke-dasharray="3 3")");
    }
  }

  void draw_panel(const std::vector<series>& layers, const scale& x, const scale& y, const std::string& label,
                  double y_ticks, bool x_labels) {
    const double top = y.pixels().hi;
    add(concat("<clipPath id=\"panel", top, "\"><path d=\"", frame_of(x, y),
               "\"/></clipPath>\n<g clip-path=\"url(#panel", top, ")\">\n"));
    // The data come first in the legend, and lie on top.
    for (std::size_t i = layers.size(); i-- > 0;) draw_series(layers[i], x, y);
    add("</g>\n");
    draw_axes(x, y, {6, y_ticks}, x_labels);
    write_upright(28, y.pixels().middle(), label);
  }

  void draw_pulls(const series& pulls, const scale& x, interval pixels) {
    double reach = 3.6;
    for (const mark& m : pulls.marks) reach = std::max(reach, std::isfinite(m.y) ? 1.1 * std::abs(m.y) : 0);
    draw_panel({pulls, guides_at({-2, 0, 2}, x.range())}, x, {{-reach, reach}, false, pixels}, "Pull", 3, true);
  }

  void draw_legend(const std::vector<series>& layers, double start, double top) {
    for (const series& layer : layers) {
      if (!layer.in_legend) continue;
      top += legend_row;
      series key{.look = layer.look, .colour = layer.colour};
      if (layer.look == series::style::points || layer.look == series::style::bars)
        key.marks = {{0.5, layer.look == series::style::bars ? 1 : 0.5, {0, 1}, {0, 1}}};
      else
        key.marks = {{0, 0.5, {}, {0, 1}}, {1, 0.5, {}, {0, 1}}};
      draw_series(key, {{0, 1}, false, {start, start + 32}}, {{0, 1}, false, {top + 10, top - 6}});
      write(start + 42, top + 8, "start", xml_text(layer.name), R"( font-size="16")");
    }
  }
};

} // namespace fusefit::detail
