#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/templates/detail/grid_shape.hpp>
#include <fusefit/templates/detail/kernel_sum.hpp>
#include <fusefit/templates/kernel_estimate.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The least that an estimate can be, over its mean.
inline constexpr double kernel_floor = 1e-12;

/// Chooses the kernels for a sample, and tabulates their sum.
class kernel_maker {
public:
  kernel_maker(const std::vector<observable>& over, const dataset& sample, kernel_options options)
      : node_(grid_node({.name = "kernel_estimate", .over = over})), options_(std::move(options)),
        sample_(node_.name, sample, over, spans_of(over)) {
    check_options();
    const double total = sample.sum_of_weights();
    if (!(total > 0 && total <= largest))
      throw data_error(concat(node_.name, ": the sample's weights need a positive sum, but add up to ", total));
    for (std::size_t event = 0; event < sample_.size(); ++event) shares_.push_back(sample_.weight(event) / total);
    for (std::size_t a = 0; a < over.size(); ++a) {
      const mirror_at ends = options_.mirror.empty() ? mirror_at::neither : for_axis(options_.mirror, a);
      const double width = options_.widths.empty() ? silverman_width(a) : for_axis(options_.widths, a);
      axes_.push_back({sample_.ranges[a], options_.scale * width,
                       ends == mirror_at::lower || ends == mirror_at::both,
                       ends == mirror_at::upper || ends == mirror_at::both});
    }
  }

  [[nodiscard]] pdf estimate() const {
    const std::vector<double> log_factors = options_.adaptive ? adapted() : std::vector<double>(shares_.size());
    kernel_sum sum{node_.name, axes_, sample_, shares_, log_factors};
    lookup_table& values = sum.coefficients().values;
    check_sign(values);
    const double floor = kernel_floor * mean_of(values);
    for (double& value : values) value = std::max(value, floor);
    std::vector<lookup_table> breaks;
    for (const grid_axis& axis : sum.grid()) breaks.push_back(axis.breaks());
    return tabulated_estimate(node_.over, breaks, std::move(values));
  }

private:
  static box spans_of(const std::vector<observable>& over) {
    box spans;
    for (const observable& x : over) spans.push_back(span_of(x));
    return spans;
  }

  template <std::copyable T>
  static T for_axis(const std::vector<T>& list, std::size_t a) {
    return list[list.size() == 1 ? 0 : a];
  }

  /// Of the part above 0.
  static double mean_of(std::span<const double> values) {
    double sum = 0;
    for (const double value : values) sum += std::max(value, 0.0);
    return sum / static_cast<double>(values.size());
  }

  void check_options() const {
    const auto need_positive = [&](double value, const char* what) {
      if (!(value > 0 && value <= largest))
        throw model_error(concat(node_.name, ": ", what, " must be a finite number above 0, but is ", value));
    };
    const auto need_all = [&](std::size_t count, const char* what) {
      if (count > 1 && count != node_.over.size())
        throw model_error(
            concat(node_.name, ": '", what, "' needs one entry, or one for each observable, but has ", count));
    };
    need_positive(options_.scale, "the scale");
    for (const double width : options_.widths) need_positive(width, "a width");
    need_all(options_.widths.size(), "widths");
    need_all(options_.mirror.size(), "mirror");
  }

  /// The best width for a Gaussian sample: its standard deviation times (4 / ((d + 2) n))^(1 / (d + 4)), in d
  /// observables. With weights, n is (Σ w)² / Σ w².
  [[nodiscard]] double silverman_width(std::size_t a) const {
    const std::span<const double> values = sample_.values[a];
    const double unit = sample_.ranges[a].width();
    double mean = 0;
    for (std::size_t i = 0; i < values.size(); ++i) mean += shares_[i] * ((values[i] - values[0]) / unit);
    double variance = 0;
    double one_over_n = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      variance += shares_[i] * std::pow((values[i] - values[0]) / unit - mean, 2);
      one_over_n += shares_[i] * shares_[i];
    }
    if (!(variance > 0))
      throw data_error(concat(node_.name, ": the sample's variance in '", node_.over[a].name(), "' is ",
                              variance * unit * unit, ", which gives no width: set 'widths' in the options"));
    const auto d = static_cast<double>(node_.over.size());
    return unit * std::sqrt(variance) * std::pow(4 * one_over_n / (d + 2), 1 / (d + 4));
  }

  /// Abramson's rule: each event's factor is √(g / f), where f is a first estimate with fixed widths, and g its
  /// geometric mean over the events. Both count a weight by its size. Returns the factors' logarithms.
  [[nodiscard]] std::vector<double> adapted() const {
    std::vector<double> sizes;
    for (const double share : shares_) sizes.push_back(std::abs(share));
    std::vector<double> logarithms(sizes.size());
    kernel_sum first{node_.name, axes_, sample_, sizes, logarithms};
    const double floor = kernel_floor * mean_of(first.coefficients().values);
    double sum = 0;
    double total = 0;
    for (std::size_t event = 0; event < sizes.size(); ++event) {
      logarithms[event] = -0.5 * std::log(std::max(first.at_event(event), floor));
      sum += sizes[event] * logarithms[event];
      total += sizes[event];
    }
    for (double& logarithm : logarithms) logarithm -= sum / total;
    return logarithms;
  }

  /// The table's own error may take a far tail just below 0, whatever the weights.
  void check_sign(std::span<const double> values) const {
    const auto [least, most] = std::ranges::minmax(values);
    if (!options_.clip_negative && std::ranges::min(shares_) < 0 && least < -1e-6 * most)
      throw data_error(concat(node_.name, ": negative weights take it below 0, to ", least / most,
                              " of its peak: raise the scale, or set clip_negative"));
  }

  model_node node_;
  kernel_options options_;
  sample_columns sample_;
  std::vector<double> shares_; ///< the weights over their sum
  std::vector<kernel_axis> axes_;
};

FUSEFIT_INLINE pdf tabulated_estimate(const std::vector<observable>& over, const std::vector<lookup_table>& breaks,
                                      lookup_table coefficients) {
  declaration declared{.name = "kernel_estimate", .over = over, .tables = {coefficients}, .breaks = breaks};
  const model_node node = grid_node(declared);
  std::vector<grid_axis> axes;
  grid_values table{{}, std::move(coefficients)};
  for (const lookup_table& along : breaks) table.sizes.push_back(axes.emplace_back(3, along).size());
  return pdf{build_function(std::move(declared), {}, grid_shape{node, axes, std::move(table)}.lowered())};
}

} // namespace detail

FUSEFIT_INLINE pdf kernel_estimate(const std::vector<observable>& over, const dataset& sample,
                                   const kernel_options& options) {
  return detail::kernel_maker{over, sample, options}.estimate();
}

FUSEFIT_INLINE pdf kernel_estimate(const observable& x, const dataset& sample, const kernel_options& options) {
  return kernel_estimate(std::vector{x}, sample, options);
}

} // namespace fusefit
