#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/plot/detail/svg.hpp>
#include <fusefit/plot/detail/svg_maps.hpp>
#include <fusefit/plot/detail/svg_ranking.hpp>
#include <fusefit/plot/figure.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace fusefit {
namespace detail {

inline std::string ranking_csv(const std::vector<ranked_row>& rows) {
  std::string text = "parameter,pull,pull_error,up,down\n";
  for (const auto& [name, up, down, pull] : rows)
    text += concat(csv_text(name), ',', pull ? concat(pull->middle(), ',', pull->width() / 2) : ",", ',', up, ',',
                   down, '\n');
  return text;
}

} // namespace detail

FUSEFIT_INLINE std::string figure::svg() const {
  if (!chart_.ranking.empty()) return detail::ranking_writer{chart_}.text();
  return chart_.maps.empty() ? detail::svg_writer{chart_}.text() : detail::map_writer{chart_}.text();
}

FUSEFIT_INLINE std::string figure::csv() const {
  if (!chart_.ranking.empty()) return detail::ranking_csv(chart_.ranking);
  std::string text =
      detail::concat("series,x,x_low,x_high,y,y_low,y_high", chart_.maps.empty() ? "\n" : ",value\n");
  for (const detail::colour_map& map : chart_.maps)
    for (const auto& [across, along, value, is_blank] : map.cells)
      text += detail::concat(detail::csv_text(map.name), ',', across.middle(), ',', across.lo, ',', across.hi, ',',
                             along.middle(), ',', along.lo, ',', along.hi, ',', value, '\n');
  const auto add = [&](const detail::series& layer) {
    if (layer.look == detail::series::style::guide) return;
    for (const detail::mark& m : layer.marks)
      text += detail::concat(detail::csv_text(layer.name), ',', m.x, ',', m.across.lo, ',', m.across.hi, ',', m.y,
                             ',', m.along.lo, ',', m.along.hi, '\n');
  };
  for (const detail::series& layer : chart_.layers) add(layer);
  for (const detail::series& layer : chart_.undrawn) add(layer);
  if (chart_.pulls) add(*chart_.pulls);
  return text;
}

FUSEFIT_INLINE void figure::save(const std::filesystem::path& file) const {
  const std::string ending = detail::lower_case(file.extension().string());
  if (ending != ".svg" && ending != ".csv")
    throw usage_error(file.string() + ": a figure is saved as .svg or .csv");
  detail::write_file(file, ending == ".svg" ? svg() : csv());
}

} // namespace fusefit
