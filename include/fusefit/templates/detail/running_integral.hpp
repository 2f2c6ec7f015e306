// The integral of a density that has no parameters, up to a place that may have some.
//
// The integrals of its pieces are added up once. The piece that holds the place then takes one Gauss-Legendre rule.
#pragma once

#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/templates/detail/grid_axis.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

class running_integral {
public:
  /// Over the span of the windows of `x`. The pieces are equal ones, cut at the edges of any histogram.
  running_integral(observable x, expression density) : x_(std::move(x)), density_(std::move(density)) {
    lookup_table breaks = equal_edges(span_of(x_), 256);
    for (const expression& search : nodes_of({density_}, op::bin)) append(breaks, *search.root().attached.table);
    std::erase_if(breaks, [&](double place) { return !span_of(x_).contains(place); });
    std::ranges::sort(breaks);
    breaks.erase(std::unique(breaks.begin(), breaks.end()), breaks.end());

    row_table rows{{x_}, {{}}, (breaks.size() - 1) * rule_.size()};
    for (std::size_t i = 1; i < breaks.size(); ++i)
      for (const auto& [share, weight] : rule_)
        rows.columns[0].push_back(std::lerp(breaks[i - 1], breaks[i], share));
    const auto values = event_function{{density_}, parameter_point{{}, {}}, evaluation::careful}(rows, rows.size);
    lookup_table sums{0};
    for (std::size_t i = 1, row = 0; i < breaks.size(); ++i) {
      double mean = 0;
      for (const auto& [share, weight] : rule_) mean += weight * values.front()[row++];
      sums.push_back(sums.back() + mean * (breaks[i] - breaks[i - 1]));
    }
    breaks_ = share_table(std::move(breaks));
    sums_ = share_table(std::move(sums));
  }

  /// It is the true integral only if the density is smooth on each piece.
  [[nodiscard]] double total() const { return sums_->back(); }

  /// From the start of the span. Beyond the span, the density counts as it is at the nearer end.
  [[nodiscard]] expression up_to(const expression& place) const {
    const expression inside = min(max(place, breaks_->front()), breaks_->back());
    const expression piece = bin_of(breaks_, inside);
    const expression start = entry_of(breaks_, piece);
    expression mean = 0.0;
    for (const auto& [share, weight] : rule_) mean += weight * at(start + share * (inside - start));
    return entry_of(sums_, piece) + mean * (inside - start) + at(inside) * (place - inside);
  }

private:
  [[nodiscard]] expression at(const expression& place) const { return substitute(density_, {x_}, {place}); }

  observable x_;
  expression density_;
  std::vector<quadrature_point> rule_ = gauss_legendre(4, 0, 1);
  shared_table breaks_;
  shared_table sums_; ///< up to each break
};

} // namespace fusefit::detail
