#pragma once

#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/inference/sweights.hpp>
#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The yields, and for each the density of its species over that of the whole model.
inline std::pair<std::vector<parameter>, std::vector<expression>> species_shares(const model_node& model) {
  if (!model.extended || model.type != model_node::kind::sum)
    throw usage_error("sWeights need a model that is a sum of yield * pdf terms");
  const factored whole = density_of(model);
  std::vector<parameter> yields;
  std::vector<expression> shares;
  for (std::size_t i = 0; i < model.children.size(); ++i) {
    const model_node* child = model.children[i].get();
    expression yield = model.weights[i];
    if (constant_value(yield) == 1 && child->extended && child->weights.size() == 1) { // a named species
      yield = child->weights.front();
      child = child->children.front().get();
    }
    if (child->extended && !only_categories(child->over).empty())
      throw usage_error("for the sWeights of a simultaneous model, pass each state's own model and events");
    if (root_of(yield).code != op::parameter || child->extended)
      throw usage_error(
          concat("for sWeights every yield must be a parameter, but that of ", child->name, " is not"));
    const std::size_t species = enrol(yields, as_parameter(yield));
    shares.resize(yields.size());
    const factored part = density_of(*child);
    shares[species] += part.factor / whole.factor * exp(part.exponent() - whole.exponent());
  }
  return {yields, shares};
}

/// With r = f_j / f for each event: Σ w r - 1, which vanishes at the best yields, and Σ w r rᵀ.
inline std::pair<Eigen::VectorXd, Eigen::MatrixXd> yield_equations(const std::vector<std::vector<double>>& shares,
                                                                   const dataset& data) {
  const auto size = std::ssize(shares);
  Eigen::VectorXd slope = Eigen::VectorXd::Constant(size, -1);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd r(size);
  for (std::size_t event = 0; event < data.size(); ++event) {
    const double weight = data.weighted() ? data.weights()[event] : 1;
    if (weight == 0) continue;
    for (std::size_t j = 0; j < shares.size(); ++j) r.data()[j] = shares[j][event];
    for (Eigen::Index j = 0; j < size; ++j) {
      slope(j) += weight * r(j);
      for (Eigen::Index i = 0; i < size; ++i) matrix(i, j) += weight * r(j) * r(i);
    }
  }
  return {slope, matrix};
}

} // namespace detail

FUSEFIT_INLINE const std::vector<double>& sweight_table::operator[](const parameter& yield) const {
  if (!detail::contains(yields_, yield))
    throw usage_error(
        detail::concat("parameter '", yield.name(), "' is not one of the yields ", detail::quoted_names(yields_)));
  return weights_[detail::index_of(yields_, yield)];
}

FUSEFIT_INLINE sweight_table sweights(const any_model& model, const dataset& data, const fit_result& result) {
  detail::demand_valid(result, "sweights");
  detail::check_ranges(*model.tree(), data);
  const auto [yields, formulas] = detail::species_shares(*model.tree());
  detail::parameter_point point{model.parameters(), result.settings(model.parameters())};
  std::vector<std::vector<double>> shares;
  Eigen::MatrixXd covariance;
  for (int step = 0; step < 5; ++step) {
    shares = detail::event_function{formulas, point, detail::evaluation::careful}(data, data.size());
    const auto [slope, matrix] = detail::yield_equations(shares, data);
    const auto factors = detail::cholesky::of(matrix);
    if (!factors) throw usage_error("sWeights need species that these events can tell apart");
    covariance = factors->inverse();
    const Eigen::VectorXd move = factors->solve(slope);
    if (!(move.dot(slope) < 0.01))
      throw usage_error(
          detail::concat("sWeights need the yields ", detail::quoted_names(yields),
                         " at their optimum for these events: none fixed, constrained or at a limit"));
    if (move.dot(slope) < 1e-20) break;
    for (std::size_t j = 0; j < yields.size(); ++j)
      point.values[detail::place_of(point.parameters, yields[j])] += move.data()[j];
  }

  std::vector<std::vector<double>> weights(yields.size(), std::vector<double>(data.size()));
  for (std::size_t n = 0; n < yields.size(); ++n)
    for (std::size_t j = 0; j < yields.size(); ++j)
      for (std::size_t event = 0; event < data.size(); ++event)
        if (const double own = data.weighted() ? data.weights()[event] : 1; own != 0)
          weights[n][event] += own * covariance.data()[n * yields.size() + j] * shares[j][event];
  return sweight_table{{yields, std::move(weights)}};
}

} // namespace fusefit
