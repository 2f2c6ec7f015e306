// Lowers a table of coefficients of B-splines to a shape whose integrals are exact.
//
// In one observable that is a closed form. In several, the density is one look-up, and the shape's `source` is the
// same function as a sum of products of shapes in one observable. Projections and integrals are taken of that.
#pragma once

#include <fusefit/model/detail/lowering.hpp>
#include <fusefit/templates/detail/grid_values.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The start of a table's node. Throws unless it has one to three different observables, and no category.
inline model_node grid_node(const declaration& declared) {
  model_node node = shape_node(declared, {});
  if (node.over.empty() || node.over.size() > most_grid_axes)
    throw model_error(
        concat(node.name, ": it takes 1 to ", most_grid_axes, " observables, not ", node.over.size()));
  for (const observable& x : node.over)
    if (is_category(x))
      throw model_error(
          concat(node.name, ": '", x.name(), "' is a category: make a template for each of its states"));
  return node;
}

class grid_shape {
public:
  /// `node` comes from grid_node(). No coefficient may be negative.
  grid_shape(model_node node, const std::vector<grid_axis>& axes, grid_values coefficients)
      : node_(std::move(node)), order_(first_numbers(axes.size())) {
    for (std::size_t a = 0; a < axes.size(); ++a)
      sides_.push_back(
          {std::make_shared<const grid_axis>(axes[a]), axes[a].locate(node_.over[a]), coefficients.stride(a)});
    std::ranges::sort(order_, {}, [&](std::size_t a) { return std::pair{axes[a].size(), a}; });
    const double top = std::max(std::ranges::max(coefficients.values), smallest);
    for (double& value : coefficients.values) value /= top;
    integral_ = integral_of(coefficients);
    table_ = share_table(std::move(coefficients.values));
  }

  [[nodiscard]] model_tree lowered() const {
    if (!(integral_ > 0)) throw model_error(node_.name + ": it is empty throughout the range");
    if (sides_.size() == 1) return normalised(line(0, table_));
    model_node shape = node_;
    expression first = 0.0;
    for (const side& each : sides_) first += each.at.piece * static_cast<double>(each.stride);
    expression top = 0.0;
    shape.form.factor = sum_from(0, first, 0, top);
    // No spline exceeds its largest coefficient. Interval arithmetic is far from seeing that along three axes.
    if (sides_.size() == 3) shape.form.factor = min(shape.form.factor, 1.001 * top);
    shape.log_norm = std::log(integral_);
    for (const side& each : sides_) shape.log_norm += std::log(each.axis->length());

    std::vector<std::vector<model_tree>> splines;
    for (const std::size_t a : std::span{order_}.first(order_.size() - 1)) splines.push_back(lone_splines(a));
    model_node source = *expansion(splines, 0, 0);
    for (expression& weight : source.weights) weight *= 1 / integral_;
    shape.source = share(std::move(source));
    return share(std::move(shape));
  }

private:
  struct side {
    std::shared_ptr<const grid_axis> axis;
    located<expression, expression> at; ///< of the observable
    std::size_t stride;
  };

  static double dot(std::span<const double> a, std::span<const double> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }

  /// Over the observables' windows, with each axis's length as its unit.
  [[nodiscard]] double integral_of(grid_values rest) const {
    for (std::size_t a = sides_.size(); a-- > 0;) {
      const std::vector<double> areas = sides_[a].axis->areas(node_.over[a].windows());
      rest.change_lines(a, 1, [&](std::span<const double> in, std::span<double> out) { out[0] = dot(in, areas); });
    }
    return rest.values.front();
  }

  /// The sum over the B-splines of this axis and the later ones. Raises `top` to each coefficient in it.
  [[nodiscard]] expression sum_from(std::size_t a, const expression& first, std::size_t offset,
                                    expression& top) const {
    if (a == sides_.size()) {
      expression coefficient = entry_of(table_, first + static_cast<double>(offset));
      top = max(top, coefficient);
      return coefficient;
    }
    expression sum = 0.0;
    for (std::size_t r = 0; r <= sides_[a].axis->degree(); ++r)
      sum += sides_[a].at.splines[r] * sum_from(a + 1, first, offset + r * sides_[a].stride, top);
    return sum;
  }

  /// A spline in one of the observables, over the length of its axis.
  [[nodiscard]] model_node line(std::size_t a, const shared_table& coefficients) const {
    const side& along = sides_[a];
    model_node shape{
        .name = node_.name, .over = {node_.over[a]}, .form = {0.0}, .log_norm = std::log(along.axis->length())};
    for (std::size_t r = 0; r <= along.axis->degree(); ++r)
      shape.form.factor += along.at.splines[r] * entry_of(coefficients, along.at.piece + static_cast<double>(r));
    shape.log_integral = [axis = along.axis, coefficients](double lo, double hi) -> expression {
      return std::log(dot(*coefficients, axis->areas(std::array{interval{lo, hi}}))) + std::log(axis->length());
    };
    return shape;
  }

  [[nodiscard]] std::vector<model_tree> lone_splines(std::size_t a) const {
    std::vector<model_tree> all;
    for (std::size_t i = 0; i < sides_[a].axis->size(); ++i) {
      lookup_table one(sides_[a].axis->size());
      one[i] = 1;
      all.push_back(share(line(a, share_table(std::move(one)))));
    }
    return all;
  }

  /// The slice of the table that starts at `offset`: each B-spline of its shortest axis, times the rest.
  [[nodiscard]] model_tree expansion(const std::vector<std::vector<model_tree>>& splines, std::size_t depth,
                                     std::size_t offset) const {
    const side& along = sides_[order_[depth]];
    const std::size_t count = along.axis->size();
    if (depth == splines.size()) {
      lookup_table coefficients(count);
      for (std::size_t i = 0; i < count; ++i) coefficients[i] = (*table_)[offset + i * along.stride];
      return share(line(order_[depth], share_table(std::move(coefficients))));
    }
    std::vector<model_tree> terms;
    for (std::size_t i = 0; i < count; ++i)
      terms.push_back(share(
          plain_product({splines[depth][i], expansion(splines, depth + 1, offset + i * along.stride)}, false)));
    return share(make_sum(node_.name, std::vector<expression>(count, 1.0), std::move(terms), false));
  }

  model_node node_;
  std::vector<side> sides_;
  std::vector<std::size_t> order_; ///< of the axes, the shortest first
  shared_table table_;
  double integral_ = 0;
};

} // namespace fusefit::detail
