#pragma once

#include <fusefit/plot/detail/chart.hpp>

#include <filesystem>
#include <string>
#include <utility>

namespace fusefit {

/// A finished plot.
class figure {
public:
  /// @private
  explicit figure(detail::chart shown) : chart_(std::move(shown)) {}

  /// The drawing, as a whole SVG document.
  [[nodiscard]] std::string svg() const;

  /// The numbers that it shows, a row for each point: series, x, x_low, x_high, y, y_low, y_high. The bins of
  /// a map have their `value` too. A plot of impacts has instead: parameter, pull, pull_error, up, down.
  [[nodiscard]] std::string csv() const;

  /// Writes svg() or csv(), by the name's ending. Any other ending is a usage_error.
  void save(const std::filesystem::path& file) const;

  /// @private
  [[nodiscard]] const detail::chart& shown() const { return chart_; }

private:
  detail::chart chart_;
};

} // namespace fusefit
