#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit {

namespace detail {
struct likelihood_parts;
struct likelihood_state;

/// Limits that take the place of the declared ones of one parameter.
struct narrowed_limits {
  std::size_t place = 0;
  interval limits;
};

/// What each copy of a likelihood keeps for itself.
struct likelihood_settings {
  std::vector<double> values;    ///< of all parameters
  std::vector<std::size_t> free; ///< the places of the free ones among those, rising
  std::optional<narrowed_limits> narrowed{};

  /// How many of the parameters before this place are free.
  [[nodiscard]] std::ptrdiff_t free_before(std::size_t place) const {
    return std::lower_bound(free.begin(), free.end(), place) - free.begin();
  }
  [[nodiscard]] bool is_free(std::size_t place) const {
    return std::binary_search(free.begin(), free.end(), place);
  }
};
} // namespace detail

/// The negative log-likelihood (NLL) of a model for some events, or a sum of those and of constraints.
///
/// A point `x` has a value for each of parameters(). Copies share the events, the compiled formulas and the
/// backend, and each has its own start values and fixed parameters. Calls from several threads are safe, and take
/// turns.
class likelihood {
public:
  /// The empty sum, to add others to.
  likelihood();

  /// -Σ w ln f over the events, for their weights w and the model's density f. A model with yields adds their sum,
  /// and its f integrates to that sum. The events must have been kept in the ranges of the model's observables.
  likelihood(const any_model& model, const dataset& data, const backend& runs_on = {});

  /// The free parameters, in order of first appearance.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return free_parameters_; }
  /// All parameters, free and fixed, in order of first appearance.
  [[nodiscard]] const std::vector<parameter>& all_parameters() const;

  /// The free parameters' values: as declared, or as set().
  [[nodiscard]] std::vector<double> start() const;

  /// Changes a start value, or the value of a fixed parameter.
  likelihood& set(const parameter& p, double value);

  /// Holds a parameter at its present value, so that it is no longer one of parameters().
  likelihood& fix(const parameter& p) { return make_free(p, false); }
  /// Holds a parameter at `value`.
  likelihood& fix(const parameter& p, double value) { return set(p, value).fix(p); }
  /// Makes a parameter free, even one that was declared fixed.
  likelihood& release(const parameter& p) { return make_free(p, true); }

  /// The NLL at `x`. It is never NaN, but +infinity at an impossible point, such as one with a negative width or an
  /// event of no density. It allocates nothing, except in the first call of a sum, and for a large sample in the
  /// first after the free parameters change.
  [[nodiscard]] double nll(std::span<const double> x) const;

  /// The NLL at start().
  [[nodiscard]] double nll() const;

  /// Returns nll(x), and writes its gradient, in one pass over the events. All derivatives are NaN at an impossible
  /// point.
  double nll_and_gradient(std::span<const double> x, std::span<double> gradient) const;

  /// The exact first derivatives of nll() in the free parameters.
  [[nodiscard]] Eigen::VectorXd gradient(std::span<const double> x) const;

  /// The exact second derivatives of nll() in the free parameters.
  [[nodiscard]] Eigen::MatrixXd hessian(std::span<const double> x) const;

  /// Σ w s sᵀ over the events, plus the Hessian of any constraints. An event's score s = ∇f / f is the gradient of
  /// the logarithm of its density.
  [[nodiscard]] Eigen::MatrixXd score_outer_product(std::span<const double> x) const;

  /// Names the parameter, shape or event that makes nll(x) infinite. Empty where it is finite.
  [[nodiscard]] std::string explain(std::span<const double> x) const;

  /// What makes the NLL infinite at start().
  [[nodiscard]] std::string explain() const { return explain(start()); }

  /// What really runs: instruction set, threads, devices, and each one's share of the events. Then a line for each
  /// term that is condensed or keeps its fixed parts, and one for each integral that has no closed form, with the
  /// way that it is done.
  [[nodiscard]] std::string describe() const;

  /// How a backend of several parts has split the events. It balances at the first call, or else now.
  [[nodiscard]] balance_report balance() const;

  /// Balances again, at start(). Later results may differ from earlier ones by rounding.
  balance_report rebalance();

  /// The number of events in all terms, whatever their weights.
  [[nodiscard]] std::size_t events() const;
  /// The number of events that the datasets left out for lying outside a range.
  [[nodiscard]] std::size_t dropped() const;
  /// Whether the events of any term have weights.
  [[nodiscard]] bool weighted() const;

  /// Adds the terms and constraints of `other`. Parameters that both use are shared. What either has changed from
  /// its declaration stays so; where both have, the right one decides.
  ///
  /// It takes time in proportion to the size of `other`, and to that of this one only if a copy of it exists. Two
  /// different parameters of one name are an error, which changes nothing.
  likelihood& operator+=(const likelihood& other);

  /// @private
  explicit likelihood(detail::likelihood_parts parts);
  /// @private
  likelihood(detail::likelihood_parts parts, detail::likelihood_settings settings);
  /// @private
  [[nodiscard]] detail::likelihood_state& state() const { return *state_; }
  /// @private
  [[nodiscard]] const detail::likelihood_settings& settings() const { return settings_; }
  /// @private
  [[nodiscard]] detail::likelihood_settings& settings() { return settings_; }

private:
  likelihood& make_free(const parameter& target, bool wanted);

  /// Gives the parameters that have no settings yet those of their declarations.
  void set_new_parameters();

  void adopt_changes(const likelihood& from);

  std::shared_ptr<detail::likelihood_state> state_;
  detail::likelihood_settings settings_;
  std::vector<parameter> free_parameters_;
};

/// The sum of two likelihoods, for a simultaneous fit. It copies `a`, so build a long sum with `+=`.
inline likelihood operator+(likelihood a, const likelihood& b) {
  a += b;
  return a;
}

} // namespace fusefit
