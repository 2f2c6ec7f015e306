// The strokes, fills, texts and axes that all figures are made of.
#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/plot/detail/scale.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace fusefit::detail {

class svg_canvas {
public:
  [[nodiscard]] const std::string& text() const { return text_; }

protected:
  void open(double width, double height, const std::string& title, double title_start) {
    add(concat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", width, R"(" height=")", height,
               R"(" viewBox="0 0 )", width, ' ', height,
               R"(" font-family="Helvetica, Arial, sans-serif" font-size="17">)",
               "\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"));
    if (!title.empty()) write(title_start, 34, "start", xml_text(title), R"( font-size="21" font-weight="bold")");
  }

  void close() { add("</svg>\n"); }
  void add(std::string_view markup) { text_ += markup; }

  static std::string at(double x, double y) { return concat(decimals(x, 2), ' ', decimals(y, 2)); }

  static std::string dot_at(double x, double y) {
    return concat('M', at(x, y), "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0");
  }

  static std::string frame_of(const scale& x, const scale& y) {
    return concat('M', at(x.pixels().lo, y.pixels().hi), 'H', x.pixels().hi, 'V', y.pixels().lo, 'H', x.pixels().lo,
                  'Z');
  }

  void write(double x, double y, std::string_view anchor, const std::string& content, std::string_view more = "") {
    add(concat("<text x=\"", decimals(x, 1), "\" y=\"", decimals(y, 1), "\" text-anchor=\"", anchor, '"', more, '>',
               content, "</text>\n"));
  }

  /// The label of a vertical axis.
  void write_upright(double x, double y, const std::string& label) {
    write(-y, x, "middle", xml_text(label), R"svg( font-size="19" transform="rotate(-90)")svg");
  }

  void stroke(const std::string& path, std::string_view colour, double width, std::string_view more = "") {
    add(concat("<path d=\"", path, R"(" fill="none" stroke=")", colour, "\" stroke-width=\"", width,
               R"(" stroke-linejoin="round")", more, "/>\n"));
  }

  void fill(const std::string& path, std::string_view colour, double opacity) {
    add(concat("<path d=\"", path, "\" fill=\"", colour, "\" fill-opacity=\"", opacity, "\"/>\n"));
  }

  /// A frame, with about so many numbered ticks along x and y.
  void draw_axes(const scale& x, const scale& y, std::array<double, 2> ticks, bool x_labels) {
    const double left = std::min(x.pixels().lo, x.pixels().hi);
    const double right = std::max(x.pixels().lo, x.pixels().hi);
    const auto [bottom, top] = y.pixels();
    std::string marks = frame_of(x, y);
    for (const auto& [value, label] : x.ticks(ticks[0])) {
      const int length = label.empty() ? 4 : 9;
      marks += concat('M', at(x(value), bottom), 'v', -length, 'M', at(x(value), top), 'v', length);
      if (x_labels && !label.empty()) write(x(value), bottom + 24, "middle", label);
    }
    for (const auto& [value, label] : y.ticks(ticks[1])) {
      const int length = label.empty() ? 4 : 9;
      marks += concat('M', at(left, y(value)), 'h', length, 'M', at(right, y(value)), 'h', -length);
      if (!label.empty()) write(left - 8, y(value) + 6, "end", label);
    }
    stroke(marks, "#000000", 1.2);
  }

private:
  std::string text_;
};

} // namespace fusefit::detail
