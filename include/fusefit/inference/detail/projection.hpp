// A fitted model and its data, seen along one observable.
#pragma once

#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/inference/detail/fitted_model.hpp>
#include <fusefit/inference/detail/pulls.hpp>
#include <fusefit/inference/detail/selection.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/model/detail/marginal.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The parts of an interval that lie in an observable's windows.
inline windows parts_inside(const observable& x, interval span) {
  windows parts;
  for (const interval w : x.windows())
    if (const interval part{std::max(w.lo, span.lo), std::min(w.hi, span.hi)};
        is_category(x) ? span.contains(w.lo) : part.width() > 1e-9 * span.width())
      parts.push_back(part);
  return parts;
}

/// The bin of a value in the range. The end of a window belongs to the bin that has some of that window.
inline std::size_t bin_within(const observable& x, const std::vector<double>& edges, double value) {
  const std::size_t place = find_bin(edges, value);
  const bool is_on_end_of_window =
      value == edges[place] && place > 0 && parts_inside(x, {edges[place], edges[place + 1]}).empty();
  return is_on_end_of_window ? place - 1 : place;
}

class projection {
public:
  /// `x` may have narrower windows than in the model, and so may the cuts on other observables.
  projection(selection chosen, const fit_result& result, const observable& x)
      : chosen_(std::move(chosen)), root_(chosen_.model), x_(x), selected_(select(chosen_.described)) {
    const std::vector<parameter> all = parameters_of(arguments_of(*root_));
    fitted_ = std::make_shared<const fitted_model>(*root_, parameter_point{all, result.settings(all)});
  }

  projection(const any_model& model, const dataset& data, const fit_result& result, const observable& x,
             std::vector<observable> cuts)
      : projection({model.tree(), data, std::move(cuts)}, result, x) {}

  /// The same with one more cut.
  [[nodiscard]] projection within(const observable& cut) const {
    projection narrower = *this;
    narrower.chosen_.cuts.push_back(cut);
    narrower.selected_ = narrower.select(selected_);
    return narrower;
  }

  /// The same with another value for one parameter.
  [[nodiscard]] projection with(const setting& changed) const {
    projection moved = *this;
    moved.fitted_ = std::make_shared<const fitted_model>(*root_, fitted_->point().with(changed));
    return moved;
  }

  /// The same in other windows of x, which may reach beyond the model's, and perhaps with the events that lie
  /// there.
  [[nodiscard]] projection continued(const observable& x, const std::optional<dataset>& events = {}) const {
    projection wider = *this;
    wider.x_ = x;
    if (events) wider.selected_ = wider.select(*events);
    return wider;
  }

  /// Then the model has no density in x, but only the sums of its sample's events in bins.
  [[nodiscard]] bool is_sampled() const { return sampled_shape_of(*root_, x_) != nullptr; }
  /// Whether each point of a curve takes a quadrature.
  [[nodiscard]] bool has_costly_curves() const { return has_quadrature_in(marginal_of(*root_, kept()), x_); }
  [[nodiscard]] const model_node& model() const { return *root_; }
  [[nodiscard]] const dataset& events() const { return selected_; }
  [[nodiscard]] const observable& along() const { return x_; }
  [[nodiscard]] interval range() const {
    const double margin = is_category(x_) ? 0.5 : 0;
    return {span_of(x_).lo - margin, span_of(x_).hi + margin};
  }

  /// As many as are `wanted`; or for a category, one for each whole number.
  [[nodiscard]] std::size_t bin_count(std::size_t wanted) const {
    return is_category(x_) ? static_cast<std::size_t>(range().width()) : wanted;
  }

  /// The parameters that the expected counts depend on.
  [[nodiscard]] std::vector<parameter> parameters() const { return parameters_of({marginal_of(*root_, kept())}); }

  /// Equal bins over the range, less those that lie wholly between two windows.
  [[nodiscard]] std::vector<projected_bin> bins(std::size_t count) const {
    std::vector<projected_bin> all = expectation(*root_, 1.0, count);
    const std::vector<double> edges = edges_of(range(), bin_count(count));
    const std::span<const double> values = selected_[x_];
    for (std::size_t event = 0; event < values.size(); ++event)
      all[bin_within(x_, edges, values[event])].add(selected_.weighted() ? selected_.weights()[event] : 1);
    std::erase_if(all, [&](const projected_bin& bin) { return inside(bin.edges).empty() && bin.squares() == 0; });
    return all;
  }

  /// Equal bins over the range, with what `weight * part` expects of each and no events.
  [[nodiscard]] std::vector<projected_bin> expectation(const model_node& part, const expression& weight,
                                                       std::size_t count) const {
    const std::vector<double> edges = edges_of(range(), bin_count(count));
    std::vector<projected_bin> all;
    for (std::size_t i = 1; i < edges.size(); ++i) all.push_back({{edges[i - 1], edges[i]}});
    if (is_sampled()) {
      sum_sample(weight * marginal_of(part, kept()), edges, all);
      return all;
    }
    const auto [conditions, shares] = average_over(chosen_.described.size());
    for (projected_bin& bin : all) {
      allow_interruption();
      if (inside(bin.edges).empty()) continue;
      marginal_options in_bin{chosen_.cuts, tolerance};
      in_bin.cuts.push_back(x_.within(inside(bin.edges)));
      bin.expected = weighted_sum(
          fitted_->on_rows(weight * marginal_where(part, {}, in_bin, chosen_.test), conditions), shares);
    }
    return all;
  }

  static std::vector<double> edges_of(interval range, std::size_t count) {
    if (count == 0 || count > 100'000)
      throw usage_error(concat("the number of bins must be from 1 to 100000, but is ", count));
    std::vector<double> edges;
    for (std::size_t i = 0; i <= count; ++i)
      edges.push_back(std::lerp(range.lo, range.hi, static_cast<double>(i) / static_cast<double>(count)));
    return edges;
  }

  /// Expected events per unit of x, of `weight * part`. A conditional model is averaged over up to 1,000 events.
  [[nodiscard]] std::vector<double> density(const model_node& part, const expression& weight,
                                            const std::vector<double>& at) const {
    const auto [conditions, shares] = average_over(1000);
    row_table rows{conditions.observables, std::vector<std::vector<double>>(conditions.columns.size() + 1),
                   at.size() * shares.size()};
    rows.observables.push_back(x_);
    for (const double x : at) {
      for (std::size_t c = 0; c < conditions.columns.size(); ++c) append(rows.columns[c], conditions.columns[c]);
      rows.columns.back().insert(rows.columns.back().end(), shares.size(), x);
    }
    const std::vector<double> values =
        fitted_->along(x_, weight * marginal_of(part, {x_}, tolerance_of_curves), rows);
    std::vector<double> curve;
    curve.reserve(at.size());
    for (std::size_t i = 0; i < at.size(); ++i)
      curve.push_back(weighted_sum(std::span{values}.subspan(i * shares.size()), shares));
    return curve;
  }

  [[nodiscard]] windows inside(interval span) const { return parts_inside(x_, span); }

private:
  /// Far below what any number of events could show.
  static constexpr double tolerance = 1e-8;
  static constexpr double tolerance_of_curves = 1e-6;

  [[nodiscard]] expression marginal_of(const model_node& part, const std::vector<observable>& left,
                                       double accuracy = tolerance) const {
    return marginal_where(part, left, {chosen_.cuts, accuracy}, chosen_.test);
  }

  /// x, and any others that go with it in a sample.
  [[nodiscard]] std::vector<observable> kept() const {
    if (!is_sampled()) return {x_};
    std::vector<observable> together = root_->over;
    std::erase_if(together,
                  [&](const observable& y) { return sample_identity(*root_, y) != sample_identity(*root_, x_); });
    return together;
  }

  /// The events of the sample that pass the cuts, with the conditions of each of the data's events in turn.
  [[nodiscard]] std::pair<row_table, std::vector<double>> sample_rows() const {
    const sample_points& sample = *sampled_shape_of(*root_, x_)->sample;
    row_table rows{kept()};
    std::vector<const double*> sources;
    std::vector<observable> ranges = chosen_.cuts;
    ranges.push_back(x_);
    for (const observable& y : rows.observables) {
      sources.push_back(column_of_sample(sample, y));
      ranges.push_back(y);
    }
    std::vector<observable> passes;
    for (const observable& y : rows.observables) passes.push_back(ranges[index_of_name(ranges, y.name())]);
    const auto [conditions, shares] = average_over(std::min(chosen_.described.size(), sample.size));
    append(rows.observables, conditions.observables);
    rows.columns.resize(rows.observables.size());
    std::vector<double> weights;
    for (std::size_t event = 0; event < sample.size; ++event) {
      std::size_t c = 0;
      while (c < sources.size() && passes[c].contains(sources[c][event])) ++c;
      if (c < sources.size()) continue;
      const std::size_t given = event % conditions.size;
      for (c = 0; c < rows.columns.size(); ++c)
        rows.columns[c].push_back(c < sources.size() ? sources[c][event]
                                                     : conditions.columns[c - sources.size()][given]);
      weights.push_back(sample.weight(event) / sample.total_weight * shares[given] *
                        static_cast<double>(conditions.size));
    }
    rows.size = weights.size();
    return {std::move(rows), std::move(weights)};
  }

  void sum_sample(const expression& density, const std::vector<double>& edges,
                  std::vector<projected_bin>& bins) const {
    const auto [rows, weights] = sample_rows();
    const std::vector<double> values = fitted_->on_rows(density, rows);
    const std::span<const double> places = rows[x_];
    std::vector<projected_bin> sums(bins.size());
    projected_bin all;
    for (std::size_t row = 0; row < rows.size; ++row) {
      const double amount = weighted_sum(std::span{&values[row], 1}, std::span{&weights[row], 1});
      sums[bin_within(x_, edges, places[row])].add(amount);
      all.add(amount);
    }
    const sample_points& sample = *sampled_shape_of(*root_, x_)->sample;
    const double usual_grain = all.observed > 0
                                   ? all.squares() / all.observed
                                   : chosen_.described.sum_of_weights() / static_cast<double>(sample.size);
    for (std::size_t i = 0; i < bins.size(); ++i) {
      bins[i].expected = sums[i].observed;
      bins[i].grain = sums[i].observed > 0 ? sums[i].squares() / sums[i].observed : usual_grain;
    }
  }

  [[nodiscard]] dataset select(const dataset& data) const {
    std::vector<observable> all = chosen_.cuts;
    all.push_back(x_);
    check_cuts(*root_, all);
    return chosen_.passing(data).within({x_});
  }

  /// The conditions of evenly spaced events, and the share of the whole that each stands for.
  [[nodiscard]] std::pair<row_table, std::vector<double>> average_over(std::size_t most) const {
    if (root_->given.empty()) return {{.size = 1}, {1.0}};
    if (chosen_.described.size() == 0)
      throw data_error("a conditional model cannot be projected without events to average over");
    row_table rows{root_->given, std::vector<std::vector<double>>(root_->given.size()),
                   std::min(most, chosen_.described.size())};
    std::vector<double> shares(rows.size);
    const double total = chosen_.described.sum_of_weights();
    for (std::size_t event = 0; event < chosen_.described.size(); ++event)
      shares[event * rows.size / chosen_.described.size()] +=
          (chosen_.described.weighted() ? chosen_.described.weights()[event] : 1) / total;
    for (std::size_t c = 0; c < rows.columns.size(); ++c) {
      // Runs of the sorted values make a better average than runs of the events, where one column allows it.
      const std::span<const double> values = chosen_.described[root_->given[c]];
      std::vector<double> order(values.begin(), values.end());
      if (rows.columns.size() == 1 && !chosen_.described.weighted()) std::ranges::sort(order);
      for (std::size_t row = 0; row < rows.size; ++row)
        rows.columns[c].push_back(order[(2 * row + 1) * chosen_.described.size() / (2 * rows.size)]);
    }
    return {std::move(rows), std::move(shares)};
  }

  [[nodiscard]] double weighted_sum(std::span<const double> values, std::span<const double> shares) const {
    double sum = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) sum += shares[i] == 0 ? 0 : shares[i] * values[i];
    if (!std::isfinite(sum))
      throw model_error(concat("the projection of ", root_->name, " on '", x_.name(),
                               "' is not finite; is it negative somewhere?"));
    return chosen_.scale * sum;
  }

  selection chosen_;
  model_tree root_;
  std::shared_ptr<const fitted_model> fitted_;
  observable x_;
  dataset selected_;
};

} // namespace fusefit::detail
