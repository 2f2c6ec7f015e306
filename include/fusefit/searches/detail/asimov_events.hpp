// The Asimov sample of an unbinned model: the points of a quadrature, each weighted by the events that it stands
// for.
//
// The likelihood of that sample is the mean likelihood of all possible samples, at any point whose shapes the
// quadrature resolves. So the points are chosen for every shape of the model, even one whose yield is 0.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/lowering.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The same model with equal weights in all its sums.
inline model_tree with_every_shape(const model_node& root) {
  const std::vector<const model_node*> parts = parts_of(root);
  std::map<const model_node*, model_tree> copies;
  for (std::size_t i = parts.size(); i-- > 0;) {
    model_node copy = *parts[i];
    for (model_tree& child : copy.children) child = copies.at(child.get());
    for (expression& weight : copy.weights) weight = 1.0;
    copies[parts[i]] = share(std::move(copy));
  }
  return copies.at(&root);
}

class asimov_events {
public:
  /// `observed` has the conditions, and for a model without yields the number of events.
  asimov_events(const model_node& model, const dataset& observed, const parameter_point& point)
      : model_(&model), point_(&point), axes_(only_categories(model.over, false)),
        outer_(only_categories(model.over)) {
    const std::vector<std::vector<expression>> states = combinations_of(outer_);
    append(outer_, model.given);
    std::vector<observable> all = outer_;
    append(all, axes_);
    event_table table{all, true};
    check_axes();
    for (const auto& [conditions, share] : conditions_in(observed))
      for (std::vector<expression> values : states) {
        values.insert(values.end(), conditions.begin(), conditions.end());
        add_points(table, values, model.extended ? share : share * static_cast<double>(observed.size()));
      }
    events_ = weighted_by_density(dataset{std::move(table)});
  }

  [[nodiscard]] dataset events() const { return *events_; }

private:
  static constexpr std::size_t most_conditions = 100;
  static constexpr std::size_t most_points = 20'000'000;

  [[noreturn]] void refuse(const std::string& why) const {
    throw model_error(concat(model_->name, " has no Asimov sample, which the asymptotic formulae need: ", why));
  }

  void check_axes() {
    for (const observable& x : model_->has_sample ? model_->over : std::vector<observable>{})
      if (is_category(x) || sample_identity(*model_, x) != sample_identity(*model_, model_->over.front()))
        refuse("a Monte Carlo sample must have all its observables, and no category");
    if (!model_->has_sample && axes_.size() > most_quadrature_axes)
      refuse(concat("quadrature takes at most ", most_quadrature_axes, " observables"));
  }

  /// Each combination of conditions, with its share of the events. Of many, some evenly spaced ones stand for all.
  [[nodiscard]] std::map<std::vector<double>, double> conditions_in(const dataset& observed) const {
    if (model_->given.empty()) return {{{}, 1.0}};
    if (observed.size() == 0) refuse("it is conditional, and there are no events to take the conditions from");
    std::vector<std::vector<double>> rows(observed.size());
    for (const observable& x : model_->given)
      for (std::size_t event = 0; const double value : observed[x]) rows[event++].push_back(value);
    std::ranges::sort(rows);
    std::map<std::vector<double>, double> shares;
    const auto take = [&](std::size_t count) {
      shares.clear();
      for (std::size_t i = 0; i < count && shares.size() <= most_conditions; ++i)
        shares[rows[(2 * i + 1) * rows.size() / (2 * count)]] += 1 / static_cast<double>(count);
    };
    take(rows.size());
    if (shares.size() > most_conditions) take(most_conditions);
    return shares;
  }

  /// For these values of the categories and conditions.
  void add_points(event_table& table, const std::vector<expression>& values, double share) const {
    const auto add = [&](const std::vector<double>& place, double weight) {
      for (std::size_t c = 0; c < values.size(); ++c) table.owned[c].push_back(*constant_value(values[c]));
      for (std::size_t a = 0; a < place.size(); ++a) table.owned[values.size() + a].push_back(place[a]);
      table.owned.back().push_back(share * weight);
      if (++table.size > most_points) refuse(concat("it would have more than ", most_points, " points"));
    };
    std::vector<double> place(axes_.size());
    if (axes_.empty()) return add(place, 1);
    if (model_->has_sample) {
      const sample_points& sample = *sampled_shape_of(*model_, axes_.front())->sample;
      for (std::size_t event = 0; event < sample.size; ++event) {
        for (std::size_t a = 0; a < place.size(); ++a) place[a] = column_of_sample(sample, axes_[a])[event];
        add(place, sample.weight(event) / sample.total_weight);
      }
      return;
    }
    for (const leaf_panel& leaf : panels_for(values)) {
      std::copy_n(leaf.line.begin(), place.size() - 1, place.begin());
      for (const auto [t, weight] : panel::rule()) {
        const auto [x, slope] = leaf.points.at(t);
        place.back() = x;
        add(place, leaf.weight * slope * weight);
      }
    }
  }

  /// In one observable they are halved, since the logarithm of a sum has features that its terms lack.
  [[nodiscard]] std::vector<leaf_panel> panels_for(const std::vector<expression>& values) const {
    constexpr std::array tolerances{1e-10, 1e-7, 1e-5};
    model_graph g{point_->parameters, {point_->values}};
    for (const observable& x : axes_) g(x); // which become the columns 0, 1, ...
    const node_id factor = g(substitute(guide_.factor, outer_, values));
    const node_id exponent = g(substitute(guide_.exponent(), outer_, values));
    const axis_group whole{{windows_of(axes_)},
                           first_numbers(axes_.size()),
                           std::max(tolerances[axes_.size() - 1], loosest_tolerance(*model_))};
    survey panels{g.nodes(), whole.integral(g.nodes(), factor, exponent).exponent};
    if (!std::isfinite(panels.run(scalar_program{g.nodes(), panels.coefficients()}.run(point_->values))))
      refuse("its quadrature does not converge");
    if (axes_.size() > 1) return panels.rule().leaves();
    std::vector<leaf_panel> halved;
    for (const leaf_panel& leaf : panels.rule().leaves())
      for (const panel& half : leaf.points.split()) halved.push_back({half});
    return halved;
  }

  [[nodiscard]] dataset weighted_by_density(const dataset& points) const {
    const std::vector<double> densities =
        event_function{{density_of(*model_).value()}, *point_, evaluation::careful}(points, points.size()).front();
    const double rounding = densities.empty() ? 0 : 1e-12 * std::ranges::max(densities);
    event_table table{points.observables(), true};
    for (std::size_t row = 0; row < points.size(); ++row) {
      if (!(densities[row] >= -rounding)) refuse("its density is negative in places");
      if (densities[row] <= 0) continue;
      table.copy_row(points.table(), row);
      table.owned.back().back() *= densities[row];
    }
    return dataset{std::move(table)};
  }

  const model_node* model_;
  const parameter_point* point_;
  std::vector<observable> axes_;
  std::vector<observable> outer_; ///< the categories, then the conditions
  factored guide_ = density_of(*with_every_shape(*model_));
  std::optional<dataset> events_;
};

} // namespace fusefit::detail
