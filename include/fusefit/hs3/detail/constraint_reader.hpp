// A distribution that has no observable, as a term of a likelihood: minus the logarithm of its density.
//
// Where it can, that is a `constraint`, which toys and limits measure anew, and a *penalty* for the rest: its
// normalisation over the range of its variable.
#pragma once

#include <fusefit/hs3/detail/shape_reader.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/detail/terms.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/parameters.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

inline likelihood penalty(const expression& added) {
  if (added.root().has_observable) throw model_error("a term without data cannot depend on an observable");
  return likelihood{{.penalties = {added}, .parameters = parameter_list{{added}}}};
}

/// The rows of the covariance of a multivariate_normal_dist.
inline std::vector<std::vector<expression>> covariance_from(const node& at, scope& names) {
  const bool is_direct = at.has("covariances") || !at.has("correlations");
  if (is_direct && (at.has("correlations") || at.has("standard_deviations")))
    at.fail("it takes covariances, or else correlations and standard_deviations");
  const std::size_t size = at["x"].size();
  const auto row_from = [&](const node& row) {
    if (row.size() != size) row.fail("expected ", size, " values, one for each variable");
    return names.values(row);
  };
  std::vector<std::vector<expression>> rows;
  for (const node& row : at[is_direct ? "covariances" : "correlations"].items()) rows.push_back(row_from(row));
  if (rows.size() != size || at["mean"].size() != size)
    at.fail("it needs a mean and a row for each of its ", size, " variables");
  const std::vector<expression> sigmas =
      is_direct ? std::vector<expression>{} : row_from(at["standard_deviations"]);
  for (std::size_t i = 0; i < sigmas.size(); ++i)
    for (std::size_t j = 0; j < size; ++j) rows[i][j] *= sigmas[i] * sigmas[j];
  return rows;
}

class constraint_reader {
public:
  /// All three must outlive it.
  constraint_reader(const entry& of, scope& names, findings& found) : of_(&of), names_(&names), found_(&found) {}

  [[nodiscard]] likelihood term() const {
    if (of_->is("multivariate_normal_dist")) return correlated();
    if (of_->is("uniform_dist")) return flat();
    const expression x = names_->value(of_->variate());
    if (of_->type->shape == "gaussian") return gaussian_term(x);
    if (of_->is("poisson_dist")) return counted(x);
    const interval range = range_of(of_->variate());
    if (!of_->is("lognormal_dist")) return any_other(x, range);
    return normal(log(x), value("mu"), abs(value("sigma")),
                  {std::log(std::max(range.lo, 0.0)), std::log(range.hi)}) +
           penalty(log(x));
  }

  /// For what cannot be a `constraint`.
  [[nodiscard]] likelihood unmeasured(const expression& log_density) const {
    found_->note(of_->name, "added to the NLL as it stands; toys and limits do not measure it anew, as they do a "
                            "Gaussian or Poisson constraint");
    return penalty(-log_density);
  }

private:
  [[nodiscard]] expression value(std::string_view key) const { return names_->value(of_->at[key]); }

  /// Empty if a fit could change it.
  static std::optional<double> settled(const expression& e) {
    return std::ranges::all_of(parameters_of({e}), &parameter::fixed) ? std::optional{declared_value(e)}
                                                                      : std::nullopt;
  }

  /// Null for a number or a function.
  [[nodiscard]] const variable* variable_at(const node& name) const {
    return name.raw().is_string() ? names_->from().known.find(name.text()) : nullptr;
  }

  [[nodiscard]] interval range_of(const node& name) const {
    const variable* const known = variable_at(name);
    return known != nullptr && known->options.min < known->options.max
               ? interval{known->options.min, known->options.max}
               : interval{-infinity, infinity};
  }

  [[nodiscard]] likelihood with_norm(const constraint& known, const expression& log_norm) const {
    return of_->at.flag("fusefit_normalised", true) ? known + penalty(log_norm) : likelihood{known};
  }

  /// A quantity, and the number that it was measured to be. Constant parameters stay in it, so they can be changed.
  static std::pair<expression, double> measured_part(const expression& x, const expression& mean) {
    if (const std::optional<double> number = constant_value(x)) return {mean, *number};
    if (const std::optional<double> number = constant_value(mean)) return {x, *number};
    return {settled(x) ? mean - x : x - mean, 0};
  }

  /// Many write a Gaussian's measured value as its mean. RooFit then normalises over that, if it is told so.
  [[nodiscard]] likelihood gaussian_term(const expression& x) const {
    const node mean = of_->at["mean"];
    const variable* const known = variable_at(mean);
    if (known != nullptr && known->is_measured) return normal(value("mean"), x, value("sigma"), range_of(mean));
    return normal(x, value("mean"), value("sigma"), range_of(of_->variate()));
  }

  [[nodiscard]] likelihood normal(const expression& x, const expression& mean, const expression& sigma,
                                  interval range) const {
    constexpr double far = 40;
    const auto end = [&](double at) { return std::isfinite(at) ? (at - mean) / sigma : std::copysign(far, at); };
    const auto [quantity, centre] = measured_part(x, mean);
    const std::optional<double> width = constant_value(sigma);
    return with_norm(width ? constraint{quantity, centre, *width} : constraint{(quantity - centre) / sigma, 0, 1},
                     log(sigma) + gaussian_integral<expression>(end(range.lo), end(range.hi)).logarithm());
  }

  [[nodiscard]] likelihood counted(const expression& x) const {
    const bool is_whole = of_->at.flag("integer");
    const std::optional<double> seen = settled(x);
    if (!seen && is_whole)
      of_->at.fail("its count is free, and rounded to a whole number, so a fit could not move it");
    if (!seen) return unmeasured(log_poisson(x, value("mean")));
    const double count = is_whole ? std::floor(*seen) : *seen;
    return with_norm(constraint::poisson(value("mean"), count), -log_poisson(count, count));
  }

  [[nodiscard]] likelihood correlated() const {
    const std::vector<std::vector<expression>> rows = covariance_from(of_->at, *names_);
    const std::vector<expression> variates = names_->values(of_->at["x"]);
    const std::vector<expression> means = names_->values(of_->at["mean"]);
    std::vector<expression> quantities;
    std::vector<double> centres;
    Eigen::MatrixXd covariance(std::ssize(rows), std::ssize(rows));
    // All must have one sign, or the correlations would change theirs.
    const bool is_usual = !variates.empty() && settled(variates.front()).has_value();
    for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
      const expression& measured = is_usual ? variates[i] : means[i];
      const expression& constrained = is_usual ? means[i] : variates[i];
      quantities.push_back(constant_value(measured) ? constrained : constrained - measured);
      centres.push_back(constant_value(measured).value_or(0));
      for (Eigen::Index j = 0; j < covariance.cols(); ++j) {
        const std::optional<double> entry = settled(rows[i][j]);
        if (!entry) of_->at.fail("as a constraint it needs a constant covariance");
        covariance(i, j) = *entry;
      }
    }
    const constraint known{quantities, centres, covariance};
    double log_norm = 0;
    for (Eigen::Index i = 0; i < covariance.rows(); ++i)
      log_norm += std::log(sqrt_2 * sqrt_pi * known.covariance_root()(i, i));
    return with_norm(known, log_norm);
  }

  [[nodiscard]] observable bounded(interval range) const {
    if (!std::isfinite(range.width()))
      of_->at.fail("it has no observable, so it is a constraint, and then its variable needs a finite range");
    return {"the variable of " + of_->name, range.lo, range.hi};
  }

  [[nodiscard]] likelihood flat() const {
    double log_volume = 0;
    for (const node& x : of_->variate().one_or_more())
      log_volume += std::log(span_of(bounded(range_of(x))).width());
    return penalty(log_volume);
  }

  [[nodiscard]] likelihood any_other(const expression& x, interval range) const {
    const observable stand_in = bounded(range);
    const model_tree shape = shape_reader{*of_, *names_, *found_}.in(stand_in).lowered;
    expression log_norm = shape->log_norm;
    if (log_norm.root().has_survey && settled(log_norm)) // as a number it can be saved
      log_norm = parameter_point{parameters_of({log_norm}), {}}.evaluate({log_norm}).front();
    return unmeasured(substitute(shape->form.logarithm(), {stand_in}, {x}) - log_norm);
  }

  const entry* of_;
  scope* names_;
  findings* found_;
};

} // namespace fusefit::detail::hs3
