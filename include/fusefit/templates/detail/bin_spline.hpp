// From the heights of a histogram's bins along one axis to the coefficients of B-splines.
//
// Order 0 has a B-spline for each bin. Orders 1 and 2 have one more beyond each end, whose coefficient is that of
// its neighbour, so the curve ends level.
#pragma once

#include <fusefit/templates/detail/grid_axis.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

class bin_spline {
public:
  bin_spline(std::size_t order, const lookup_table& edges) : axis_(order, order == 1 ? centres_of(edges) : edges) {
    if (order == 2)
      for (std::size_t bin = 0; bin < axis_.pieces(); ++bin) areas_.push_back(axis_.areas(bin, axis_.extent(bin)));
  }

  [[nodiscard]] const grid_axis& axis() const { return axis_; }

  void operator()(std::span<const double> heights, std::span<double> coefficients) const {
    std::ranges::copy(heights, coefficients.begin() + (axis_.degree() == 0 ? 0 : 1));
    if (axis_.degree() == 0) return;
    level_ends(coefficients);
    if (axis_.degree() == 2) match_contents(heights, coefficients);
  }

private:
  /// Enough to leave a ripple from bin to bin, which settles slowest, within 1e-3 of its size.
  static constexpr std::size_t rounds = 60;

  /// With the mirror images of the outer two.
  static lookup_table centres_of(const lookup_table& edges) {
    lookup_table centres{edges[0] - (edges[1] - edges[0]) / 2};
    for (std::size_t i = 1; i < edges.size(); ++i) centres.push_back(interval{edges[i - 1], edges[i]}.middle());
    centres.push_back(edges.back() + (edges.back() - centres.back()));
    return centres;
  }

  static void level_ends(std::span<double> coefficients) {
    coefficients.front() = coefficients[1];
    coefficients.back() = coefficients[coefficients.size() - 2];
  }

  /// For each coefficient, the sum over the bins of its B-spline's area there times the bin's `factor`.
  void spread(std::span<const double> factors, std::span<double> sums) const {
    std::ranges::fill(sums, 0);
    for (std::size_t bin = 0; bin < areas_.size(); ++bin)
      for (std::size_t r = 0; r < 3; ++r)
        sums[std::clamp<std::size_t>(bin + r, 1, areas_.size())] += areas_[bin][r] * factors[bin];
  }

  /// Parabolas whose coefficients are the heights would widen every peak. Richardson and Lucy's iteration moves
  /// them until each bin has its content back. It keeps the total, and only multiplies, so nothing turns negative.
  void match_contents(std::span<const double> heights, std::span<double> coefficients) const {
    std::vector<double> ratios(heights.size(), 1);
    std::vector<double> whole(coefficients.size());
    std::vector<double> wanted(coefficients.size());
    spread(ratios, whole);
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::size_t bin = 0; bin < heights.size(); ++bin) {
        const spline_terms<double>& area = areas_[bin];
        const double content =
            area[0] * coefficients[bin] + area[1] * coefficients[bin + 1] + area[2] * coefficients[bin + 2];
        ratios[bin] = content > 0 ? heights[bin] * (area[0] + area[1] + area[2]) / content : 0;
      }
      spread(ratios, wanted);
      for (std::size_t i = 1; i <= heights.size(); ++i) coefficients[i] *= wanted[i] / whole[i];
      level_ends(coefficients);
    }
  }

  grid_axis axis_;
  std::vector<spline_terms<double>> areas_; ///< in each bin, for order 2
};

} // namespace fusefit::detail
