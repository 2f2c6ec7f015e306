#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit {

namespace detail {
struct likelihood_parts;
struct likelihood_state;

/// What each copy of a likelihood keeps for itself.
struct likelihood_settings {
  std::vector<double> values;    ///< of all parameters
  std::vector<std::size_t> free; ///< the places of the free ones among those, rising
};
} // namespace detail

/// The negative log-likelihood of a model for some events, or a sum of those and of constraints.
///
/// A point `x` has a value for each of parameters(). Copies share the events, the compiled formulas and the
/// backend, and each has its own start values and fixed parameters. Calls from several threads are safe, and take
/// turns.
class likelihood {
public:
  /// The empty sum, to add others to.
  likelihood();

  likelihood(const any_model& model, const dataset& data, const backend& runs_on = {});

  /// The free parameters, in order of first appearance.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return free_parameters_; }
  /// The fixed ones too.
  [[nodiscard]] const std::vector<parameter>& all_parameters() const;

  /// The free parameters' values: as declared, or as set().
  [[nodiscard]] std::vector<double> start() const;

  /// Changes a start value, or the value of a fixed parameter.
  likelihood& set(const parameter& p, double value);

  likelihood& fix(const parameter& p) { return make_free(p, false); }
  likelihood& fix(const parameter& p, double value) { return set(p, value).fix(p); }
  likelihood& release(const parameter& p) { return make_free(p, true); }

  /// +infinity at an impossible point, never NaN. It allocates nothing.
  [[nodiscard]] double nll(std::span<const double> x) const;

  [[nodiscard]] double nll() const;

  /// Returns nll(x), and writes its gradient, in one pass. All derivatives are NaN at an impossible point.
  double nll_and_gradient(std::span<const double> x, std::span<double> gradient) const;

  [[nodiscard]] Eigen::VectorXd gradient(std::span<const double> x) const;

  [[nodiscard]] Eigen::MatrixXd hessian(std::span<const double> x) const;

  /// Σ w s sᵀ over the events' scores s = ∇f / f, plus the Hessian of any constraints.
  [[nodiscard]] Eigen::MatrixXd score_outer_product(std::span<const double> x) const;

  /// Names the parameter, shape or event that makes nll(x) infinite. Empty where it is finite.
  [[nodiscard]] std::string explain(std::span<const double> x) const;

  [[nodiscard]] std::string explain() const { return explain(start()); }

  /// What really runs: instruction set, threads, devices, and each one's share of the events.
  [[nodiscard]] std::string describe() const;

  /// How a backend of several parts has split the events. It balances at the first call, or else now.
  [[nodiscard]] balance_report balance() const;

  /// Balances again, at start(). Later results may differ from earlier ones by rounding.
  balance_report rebalance();

  [[nodiscard]] std::size_t events() const;
  [[nodiscard]] std::size_t dropped() const;
  [[nodiscard]] bool weighted() const;

  /// Parameters that both use are shared. What either has changed from its declaration stays so; where both
  /// have, the right one decides.
  likelihood& operator+=(const likelihood& other);

  /// @private
  explicit likelihood(detail::likelihood_parts parts);
  /// @private
  likelihood(detail::likelihood_parts parts, detail::likelihood_settings settings);
  /// @private
  [[nodiscard]] detail::likelihood_state& state() const { return *state_; }
  /// @private
  [[nodiscard]] const detail::likelihood_settings& settings() const { return settings_; }

private:
  likelihood& make_free(const parameter& target, bool wanted);

  void adopt_changes(const likelihood& from);

  std::shared_ptr<detail::likelihood_state> state_;
  detail::likelihood_settings settings_;
  std::vector<parameter> free_parameters_;
};

/// A simultaneous fit.
inline likelihood operator+(likelihood a, const likelihood& b) { return a += b; }

} // namespace fusefit
