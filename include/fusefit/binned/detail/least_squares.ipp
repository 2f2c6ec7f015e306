#pragma once

#include <fusefit/binned/binned_likelihood.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// A sample has all the columns of the points.
class point_channel final : public binned_channel {
public:
  point_channel(expression curve, dataset points, observable y, expression error)
      : curve_(std::move(curve)), error_(std::move(error)), y_(std::move(y)), points_(std::move(points)) {
    if (points_.weighted())
      throw data_error("least_squares: the points have errors, so they cannot have weights too");
    if (has_name(observables_of({curve_}), y_))
      throw model_error(concat("least_squares: the curve cannot depend on the measured value, '", y_.name(), '\''));
    for (const parameter& p : parameters_of({error_}))
      if (!p.fixed() && !contains(parameters_of({curve_}), p))
        throw model_error(concat("least_squares: only the error depends on '", p.name(),
                                 "', which a chi-square would make ever larger"));
    for (const observable& x : observables_of({residual()})) (void)points_[x];
    const std::vector<double> errors = on_points(error_, {parameters_of({error_}), {}});
    for (std::size_t row = 0; row < errors.size(); ++row)
      if (!(errors[row] > 0 && std::isfinite(errors[row])))
        throw data_error(
            concat("least_squares: the error of ", name_of(row), " must be above 0, but is ", errors[row]));
  }

  [[nodiscard]] expression residual() const { return (curve_ - y_) / error_; }

  [[nodiscard]] std::string name_of(std::size_t row) const {
    std::vector<double> values;
    for (const observable& x : points_.observables()) values.push_back(points_[x][row]);
    return concat("point ", row, " (", place_text(points_.observables(), values), ')');
  }

  [[nodiscard]] const dataset& observed() const override { return points_; }
  [[nodiscard]] bool weighted() const override { return false; }
  void add_tables(const dataset& sample, std::vector<dataset>& tables) const override { tables.push_back(sample); }
  [[nodiscard]] binned_declaration declared() const override { return {.curve = curve_, .y = y_, .error = error_}; }
  void identify(digest& identity) const override { identity.add_formula(residual()); }

  [[nodiscard]] dataset asimov_at(const parameter_point& point) const override {
    return with_values(on_points(curve_, point));
  }

  [[nodiscard]] sample_maker toys_at(const parameter_point& point) const override {
    return [this, means = on_points(curve_, point), errors = on_points(error_, point)](random_stream& random) {
      std::vector<double> values = means;
      for (std::size_t row = 0; row < values.size(); ++row) values[row] += errors[row] * random.normal();
      return with_values(values);
    };
  }

  [[nodiscard]] std::array<misfit, 2> misfit_at(const parameter_point& point) const override {
    const std::vector<double> pulls = on_points(residual(), point);
    const misfit found{std::inner_product(pulls.begin(), pulls.end(), pulls.begin(), 0.0), pulls.size()};
    return {found, found};
  }

private:
  [[nodiscard]] std::vector<double> on_points(const expression& formula, const parameter_point& point) const {
    return event_function{{formula}, point, evaluation::careful}(points_, points_.size()).front();
  }

  /// A value beyond the range of y stays.
  [[nodiscard]] dataset with_values(const std::vector<double>& values) const {
    event_table table{points_.observables(), false};
    for (std::size_t row = 0; row < points_.size(); ++row) table.copy_row(points_.table(), row);
    table.owned[table.place(y_)].assign(values.begin(), values.end());
    return dataset{std::move(table)};
  }

  expression curve_;
  expression error_;
  observable y_;
  dataset points_;
};

} // namespace detail

FUSEFIT_INLINE likelihood least_squares(const expression& curve, const dataset& points, const observable& y,
                                        const expression& error, const backend& runs_on) {
  using namespace detail;
  const auto source = std::make_shared<const point_channel>(curve, points, y, error);
  const binned_rows rows{.source = source,
                         .kind = row_kind::residual,
                         .name_of = [source](std::size_t row) { return source->name_of(row); },
                         .is_first = true,
                         .events = {points.size(), points.dropped()}};
  likelihood_parts parts{.parameters = parameter_list{{curve, error}}};
  parts.add({.name = "the curve",
             .summand = {source->residual()},
             .data = points,
             .runs_on = runs_on,
             .binned = std::make_shared<const binned_rows>(rows)});
  return likelihood{std::move(parts)};
}

} // namespace fusefit
