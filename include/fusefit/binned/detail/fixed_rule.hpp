// The integral over a bin from a few Gauss-Legendre points, as one formula for all bins.
//
// Where bins are narrow beside a density's features, that is as good as an adaptive quadrature for each, and
// hundreds of times cheaper. Whether they are depends on the parameters, so it is measured: at the start, and by
// each fit.
#pragma once

#include <fusefit/binned/detail/bin_table.hpp>
#include <fusefit/detail/math/gauss_legendre.hpp>
#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/templates/detail/grid_axis.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class fixed_rule {
public:
  /// `columns` hold a row's bin along each axis of the data. Nothing if a bin has a gap, or the density has an
  /// integral for each point.
  static std::optional<fixed_rule> of(const model_node& atom, const bin_table& data,
                                      const std::vector<observable>& columns) {
    const factored density = density_of(atom);
    if (atom.has_sample || !observables_of(nodes_of({density.value()}, op::survey)).empty()) return std::nullopt;
    std::vector<side> sides;
    for (const observable& x : atom.over) {
      const std::size_t axis = index_of_name(data.observables(), x.name());
      if (std::ranges::any_of(data.inside[axis], [](const windows& parts) { return parts.size() > 1; }))
        return std::nullopt;
      sides.push_back(side_of(data.inside[axis], columns[axis]));
    }
    return fixed_rule{atom, density, sides};
  }

  [[nodiscard]] const factored& integral() const { return integral_; }

  /// The share of the density that it misplaces: against a rule with one more point along each axis, and against
  /// the whole, which shows a peak that both miss.
  [[nodiscard]] double error_at(const parameter_point& point) const {
    const std::vector<std::vector<double>> found =
        event_function{{integral_.value(), finer_.value()}, point, evaluation::careful}(bins_, bins_.size);
    const double total = point.evaluate({total_}).front();
    double sum = 0;
    double moved = 0;
    for (std::size_t bin = 0; bin < bins_.size; ++bin) {
      sum += found[0][bin] / total;
      moved += std::abs((found[0][bin] - found[1][bin]) / total);
    }
    return total == 0 ? 0 : moved + std::max(std::abs(sum - 1) - 2 * tolerance_, 0.0);
  }

  [[nodiscard]] claim as_claim() const {
    return [rule = *this](const parameter_point& point) {
      const double error = rule.error_at(point);
      return error < 1e-5
                 ? ""
                 : concat(rule.name_,
                          " has become too sharp for the fixed rule that integrates it over the bins, which "
                          "misplaces ",
                          significant(error, 2), " of it: declare its parameters nearer to these values");
    };
  }

private:
  struct side {
    observable column;
    std::vector<double> bins; ///< those in the range
    expression start;
    expression width;
  };

  static side side_of(const std::vector<windows>& inside, const observable& column) {
    std::vector<double> bins;
    lookup_table starts(inside.size());
    lookup_table widths(inside.size());
    for (std::size_t bin = 0; bin < inside.size(); ++bin) {
      if (inside[bin].empty()) continue;
      bins.push_back(static_cast<double>(bin));
      starts[bin] = inside[bin].front().lo;
      widths[bin] = inside[bin].front().width();
    }
    return {column, std::move(bins), entry_of(share_table(std::move(starts)), column),
            entry_of(share_table(std::move(widths)), column)};
  }

  fixed_rule(const model_node& atom, const factored& density, const std::vector<side>& sides)
      : name_(atom.name), total_(atom.total), tolerance_(loosest_tolerance(atom)), integral_(density),
        finer_(density) {
    constexpr std::array<std::size_t, 3> orders{8, 5, 4};
    bins_.size = 1;
    for (std::size_t a = 0; a < sides.size(); ++a) {
      integral_ = along(integral_, atom.over[a], sides[a], orders[sides.size() - 1]);
      finer_ = along(finer_, atom.over[a], sides[a], orders[sides.size() - 1] + 1);
      add_bins(sides[a]);
    }
  }

  static factored along(const factored& density, const observable& x, const side& bin, std::size_t order) {
    std::vector<factored> terms;
    for (const auto [t, weight] : gauss_legendre(order, 0, 1)) {
      const expression place = bin.start + t * bin.width;
      terms.push_back(
          {weight * substitute(density.factor, {x}, {place}), {substitute(density.exponent(), {x}, {place})}});
    }
    return bin.width * mixture_of(terms);
  }

  /// Repeats the rows so far for each bin along one more axis.
  void add_bins(const side& next) {
    for (std::vector<double>& column : bins_.columns)
      for (const std::vector<double> once = std::exchange(column, {});
           column.size() < once.size() * next.bins.size();)
        append(column, once);
    std::vector<double>& own = bins_.columns.emplace_back();
    for (const double bin : next.bins) own.insert(own.end(), bins_.size, bin);
    bins_.observables.push_back(next.column);
    bins_.size = own.size();
  }

  std::string name_;
  expression total_;
  double tolerance_;
  factored integral_;
  factored finer_;
  row_table bins_;
};

} // namespace fusefit::detail
