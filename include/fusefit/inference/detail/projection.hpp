// A fitted model and its data, seen along one observable.
#pragma once

#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/inference/detail/pulls.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/marginal.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Values for some observables, row by row.
struct row_table {
  std::vector<observable> observables{};
  std::vector<std::vector<double>> columns{};
  std::size_t size = 0;

  std::span<const double> operator[](const observable& x) const {
    return columns[index_of_name(observables, x.name())];
  }
};

/// A formula's value for each row.
inline std::vector<double> evaluate_rows(const expression& formula, const parameter_point& point,
                                         const row_table& rows) {
  const auto varies = [](const expression& e) { return root_of(e).has_observable; };
  if (std::ranges::none_of(nodes_of({formula}, op::survey), varies))
    return event_function{{formula}, point, evaluation::careful}(rows, rows.size).front();
  // A quadrature for each row: the observables become parameters.
  parameter_point wider = point;
  std::vector<expression> stand_ins;
  for (const observable& x : rows.observables) stand_ins.push_back(wider.parameters.emplace_back(x.name(), 0));
  model_graph g{wider.parameters};
  const node_id root = g(substitute(formula, rows.observables, stand_ins));
  scalar_program program{g.nodes(), {root}};
  std::vector<double> results;
  for (std::size_t row = 0; row < rows.size; ++row) {
    wider.values = point.values;
    for (const std::vector<double>& column : rows.columns) wider.values.push_back(column[row]);
    results.push_back(program.run(wider.values).front());
  }
  return results;
}

class projection {
public:
  /// `x` may have narrower windows than in the model, and so may the `cuts` on other observables.
  projection(const any_model& model, const dataset& data, const fit_result& result, const observable& x,
             std::vector<observable> cuts)
      : root_(model.tree()), point_(model.parameters(), result.settings(model.parameters())), x_(x),
        cuts_(std::move(cuts)), all_(data), selected_(select(data)),
        scale_(root_->extended ? 1 : data.sum_of_weights()) {
    check_ranges(*root_, data);
    point_.demand(needs_of(*root_));
  }

  [[nodiscard]] const model_node& model() const { return *root_; }
  [[nodiscard]] const dataset& events() const { return selected_; }
  [[nodiscard]] interval range() const { return {x_.windows().front().lo, x_.windows().back().hi}; }

  /// The parameters that the expected counts depend on.
  [[nodiscard]] std::vector<parameter> parameters() const { return parameters_of({marginal(*root_, {x_}, cuts_)}); }

  /// Equal bins over the range, less those that lie wholly between two windows.
  [[nodiscard]] std::vector<projected_bin> bins(std::size_t count) const {
    if (count == 0 || count > 100'000)
      throw usage_error(concat("the number of bins must be from 1 to 100000, but is ", count));
    std::vector<double> edges;
    for (std::size_t i = 0; i <= count; ++i)
      edges.push_back(std::lerp(range().lo, range().hi, static_cast<double>(i) / static_cast<double>(count)));
    std::vector<projected_bin> all(count);
    const std::span<const double> values = selected_[x_];
    for (std::size_t event = 0; event < values.size(); ++event) {
      std::size_t place = find_bin(edges, values[event]);
      if (place > 0 && inside({edges[place], edges[place + 1]}).empty()) --place; // on a window's closed upper end
      all[place].add(selected_.weighted() ? selected_.weights()[event] : 1);
    }
    const auto [conditions, shares] = average_over(all_.size());
    for (std::size_t i = 0; i < count; ++i) {
      all[i].edges = {edges[i], edges[i + 1]};
      if (inside(all[i].edges).empty()) continue;
      std::vector<observable> cuts = cuts_;
      cuts.push_back(x_.within(inside(all[i].edges)));
      all[i].expected = weighted_sum(evaluate_rows(marginal(*root_, {}, cuts), point_, conditions), shares);
    }
    std::erase_if(all, [&](const projected_bin& bin) { return inside(bin.edges).empty() && bin.squares() == 0; });
    return all;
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
    const std::vector<double> values = evaluate_rows(weight * marginal(part, {x_}, cuts_), point_, rows);
    std::vector<double> curve;
    curve.reserve(at.size());
    for (std::size_t i = 0; i < at.size(); ++i)
      curve.push_back(weighted_sum(std::span{values}.subspan(i * shares.size()), shares));
    return curve;
  }

  /// The parts of an interval that lie in the windows.
  [[nodiscard]] windows inside(interval span) const {
    windows parts;
    for (const interval w : x_.windows())
      if (const interval part{std::max(w.lo, span.lo), std::min(w.hi, span.hi)}; part.width() > 1e-9 * span.width())
        parts.push_back(part);
    return parts;
  }

private:
  [[nodiscard]] dataset select(const dataset& data) const {
    std::vector<observable> all = cuts_;
    all.push_back(x_);
    check_cuts(*root_, all);
    return data.within(all);
  }

  /// The conditions of evenly spaced events, and the share of the whole that each stands for.
  [[nodiscard]] std::pair<row_table, std::vector<double>> average_over(std::size_t most) const {
    if (root_->given.empty()) return {{.size = 1}, {1.0}};
    if (all_.size() == 0)
      throw data_error("a conditional model cannot be projected without events to average over");
    row_table rows{root_->given, std::vector<std::vector<double>>(root_->given.size()),
                   std::min(most, all_.size())};
    std::vector<double> shares(rows.size);
    const double total = all_.sum_of_weights();
    for (std::size_t event = 0; event < all_.size(); ++event)
      shares[event * rows.size / all_.size()] += (all_.weighted() ? all_.weights()[event] : 1) / total;
    for (std::size_t c = 0; c < rows.columns.size(); ++c) {
      // Runs of the sorted values make a better average than runs of the events, where one column allows it.
      const std::span<const double> values = all_[root_->given[c]];
      std::vector<double> order(values.begin(), values.end());
      if (rows.columns.size() == 1 && !all_.weighted()) std::ranges::sort(order);
      for (std::size_t row = 0; row < rows.size; ++row)
        rows.columns[c].push_back(order[(2 * row + 1) * all_.size() / (2 * rows.size)]);
    }
    return {std::move(rows), std::move(shares)};
  }

  [[nodiscard]] double weighted_sum(std::span<const double> values, const std::vector<double>& shares) const {
    double sum = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) sum += shares[i] == 0 ? 0 : shares[i] * values[i];
    if (!std::isfinite(sum))
      throw model_error(concat("the projection of ", root_->name, " on '", x_.name(),
                               "' is not finite; is it negative somewhere?"));
    return scale_ * sum;
  }

  model_tree root_;
  parameter_point point_;
  observable x_;
  std::vector<observable> cuts_;
  dataset all_;
  dataset selected_;
  double scale_;
};

} // namespace fusefit::detail
