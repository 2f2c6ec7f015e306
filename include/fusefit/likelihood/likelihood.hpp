#pragma once

#include <fusefit/data/ranges.hpp>
#include <fusefit/likelihood/state.hpp>
#include <fusefit/model/compose.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

struct likelihood_access;

inline Eigen::MatrixXd symmetric_matrix(std::span<const double> triangle, std::size_t rows) {
  Eigen::MatrixXd matrix(rows, rows);
  for (std::size_t i = 0; i < rows * rows; ++i) matrix.data()[i] = triangle[triangle_index(i / rows, i % rows)];
  return matrix;
}

inline Eigen::VectorXd vector_of(std::span<const double> values) {
  Eigen::VectorXd vector(values.size());
  std::ranges::copy(values, vector.data());
  return vector;
}

} // namespace detail

/// The negative log-likelihood of a model for some events, or a sum of those and of constraints.
///
/// A point `x` has a value for each of parameters(). Copies share the events, the compiled formulas and the
/// backend, and each has its own start values and fixed parameters. Calls from several threads are safe, and take
/// turns.
class likelihood {
public:
  /// The empty sum, to add others to.
  likelihood() : likelihood(detail::likelihood_parts{}) {}

  likelihood(const any_model& model, const dataset& data, const backend& runs_on = {})
      : likelihood({.terms = {{model.tree(), data, runs_on}}, .arguments = model.tree()->arguments}) {
    detail::check_ranges(*model.tree(), data);
    state_->calls();
  }

  /// The free parameters, in order of first appearance.
  [[nodiscard]] const std::vector<parameter>& parameters() const { return free_parameters_; }
  /// The fixed ones too.
  [[nodiscard]] const std::vector<parameter>& all_parameters() const { return state_->parameters; }

  /// The free parameters' values: as declared, or as set().
  [[nodiscard]] std::vector<double> start() const {
    std::vector<double> x;
    x.reserve(free_.size());
    for (const std::size_t p : free_) x.push_back(values_[p]);
    return x;
  }

  /// Changes a start value, or the value of a fixed parameter.
  likelihood& set(const parameter& p, double value) {
    detail::leaf_access::check_value(p, value);
    values_[detail::place_of(all_parameters(), p)] = value;
    return *this;
  }

  likelihood& fix(const parameter& p) { return make_free(p, false); }
  likelihood& fix(const parameter& p, double value) { return set(p, value).fix(p); }
  likelihood& release(const parameter& p) { return make_free(p, true); }

  /// +infinity at an impossible point, never NaN. It allocates nothing.
  [[nodiscard]] double nll(std::span<const double> x) const {
    return at(x, [&] { return state_->evaluate(detail::pass_kind::value, free_).front(); });
  }

  [[nodiscard]] double nll() const {
    const std::scoped_lock lock{state_->mutex};
    state_->point = values_;
    return state_->evaluate(detail::pass_kind::value, free_).front();
  }

  /// Returns nll(x), and writes its gradient, in one pass. All derivatives are NaN at an impossible point.
  double nll_and_gradient(std::span<const double> x, std::span<double> gradient) const {
    check_size(gradient, "the gradient");
    return at(x, [&] {
      const std::span<const double> results = state_->evaluate(detail::pass_kind::gradient, free_);
      std::ranges::copy(results.subspan(detail::result_layout::gradient), gradient.begin());
      return results.front();
    });
  }

  [[nodiscard]] Eigen::VectorXd gradient(std::span<const double> x) const {
    Eigen::VectorXd g(free_.size());
    nll_and_gradient(x, {g.data(), free_.size()});
    return g;
  }

  [[nodiscard]] Eigen::MatrixXd hessian(std::span<const double> x) const {
    return last_matrix(detail::pass_kind::hessian, x);
  }

  /// Σ w s sᵀ over the events' scores s = ∇f / f, plus the Hessian of any constraints.
  [[nodiscard]] Eigen::MatrixXd score_outer_product(std::span<const double> x) const {
    return last_matrix(detail::pass_kind::outer, x);
  }

  /// Names the parameter, shape or event that makes nll(x) infinite. Empty where it is finite.
  [[nodiscard]] std::string explain(std::span<const double> x) const {
    return at(x, [&]() -> std::string {
      if (std::isfinite(state_->evaluate(detail::pass_kind::value, free_).front())) return {};
      const std::string fault =
          state_->from_any_process(detail::find_fault(state_->calls(), state_->parts, state_->point));
      return fault.empty() ? "every event is possible, but their sum overflows" : fault;
    });
  }

  [[nodiscard]] std::string explain() const { return explain(start()); }

  /// What really runs: instruction set, threads, devices, and each one's share of the events.
  [[nodiscard]] std::string describe() const {
    const std::scoped_lock lock{state_->mutex};
    (void)balanced_engines(false);
    std::string text = detail::join(state_->calls().groups(), "\n", [](const auto& group) {
      const std::string engine = group.runner->describe();
      const std::size_t events = group.samples.back().first_event + group.samples.back().data.size();
      return engine.find('\n') == std::string::npos ? detail::concat(engine, "; ", events, " events") : engine;
    });
    return state_->others ? detail::concat(state_->others->describe(), '\n', text) : text;
  }

  /// How a backend of several parts has split the events. It balances at the first call, or else now.
  [[nodiscard]] balance_report balance() const { return report(false); }

  /// Balances again, at start(). Later results may differ from earlier ones by rounding.
  balance_report rebalance() { return report(true); }

  [[nodiscard]] std::size_t events() const { return state_->events.kept; }
  [[nodiscard]] std::size_t dropped() const { return state_->events.dropped; }
  [[nodiscard]] bool weighted() const { return state_->events.weighted; }

  /// Parameters that both use are shared. What either has set, fixed or released stays so; the right one decides.
  likelihood& operator+=(const likelihood& other) {
    if (state_->others || other.state_->others)
      throw usage_error("add likelihoods and constraints first, then spread their sum over MPI ranks");
    detail::likelihood_parts parts = state_->parts;
    detail::append(parts.terms, other.state_->parts.terms);
    detail::append(parts.constraints, other.state_->parts.constraints);
    parts.arguments.assign(all_parameters().begin(), all_parameters().end());
    parts.arguments.insert(parts.arguments.end(), other.all_parameters().begin(), other.all_parameters().end());
    likelihood both{std::move(parts)};
    both.adopt_changes(*this);
    both.adopt_changes(other);
    return *this = std::move(both);
  }

private:
  friend detail::likelihood_access;

  explicit likelihood(detail::likelihood_parts parts)
      : state_(std::make_shared<detail::likelihood_state>(std::move(parts))),
        values_(detail::values_of(all_parameters())) {
    for (std::size_t p = 0; p < values_.size(); ++p) {
      if (all_parameters()[p].fixed()) continue;
      free_.push_back(p);
      free_parameters_.push_back(all_parameters()[p]);
    }
  }

  likelihood& make_free(const parameter& target, bool wanted) {
    const std::size_t place = detail::place_of(all_parameters(), target);
    std::erase(free_, place);
    if (wanted) free_.insert(std::ranges::lower_bound(free_, place), place);
    free_parameters_.clear();
    for (const std::size_t p : free_) free_parameters_.push_back(all_parameters()[p]);
    return *this;
  }

  void adopt_changes(const likelihood& from) {
    for (std::size_t p = 0; p < from.values_.size(); ++p) {
      const parameter& target = from.all_parameters()[p];
      if (from.values_[p] != target.value()) set(target, from.values_[p]);
      if (detail::contains(from.free_, p) == target.fixed()) make_free(target, target.fixed());
    }
  }

  void check_size(std::span<const double> values, const char* what) const {
    if (values.size() != free_.size())
      throw usage_error(detail::concat(what, " has ", values.size(), " values, but there are ", free_.size(),
                                       " free parameters: ", detail::quoted_names(parameters())));
  }

  /// Calls `use` with the shared state locked and set to `x`.
  template <std::invocable Use>
  std::invoke_result_t<Use> at(std::span<const double> x, Use use) const {
    check_size(x, "the point");
    const std::scoped_lock lock{state_->mutex};
    state_->point = values_;
    for (std::size_t i = 0; i < x.size(); ++i) state_->point[free_[i]] = x[i];
    return use();
  }

  [[nodiscard]] Eigen::MatrixXd last_matrix(detail::pass_kind kind, std::span<const double> x) const {
    return at(x, [&] {
      return detail::symmetric_matrix(state_->evaluate(kind, free_).last(detail::triangle_size(free_.size())),
                                      free_.size());
    });
  }

  [[nodiscard]] std::vector<const detail::hybrid_engine*> balanced_engines(bool anew) const {
    std::vector<const detail::hybrid_engine*> engines;
    for (const auto& group : state_->calls().groups())
      if (auto* const hybrid = dynamic_cast<detail::hybrid_engine*>(group.runner.get())) {
        if (anew) hybrid->forget_split();
        if (!hybrid->balanced()) state_->calls().evaluate(detail::pass_kind::value, free_, values_);
        engines.push_back(hybrid);
      }
    return engines;
  }

  [[nodiscard]] balance_report report(bool anew) const {
    const std::scoped_lock lock{state_->mutex};
    const auto engines = balanced_engines(anew);
    if (state_->calls().groups().size() > 1)
      throw usage_error(
          "the terms of this likelihood have different backends, so there is no single split: see describe()");
    return engines.empty() ? balance_report{.cycles = {}, .split = {state_->count_events().kept}}
                           : engines.front()->report();
  }

  std::shared_ptr<detail::likelihood_state> state_;
  std::vector<double> values_; ///< of all parameters
  std::vector<std::size_t> free_;
  std::vector<parameter> free_parameters_;
};

/// A simultaneous fit.
inline likelihood operator+(likelihood a, const likelihood& b) { return a += b; }

namespace detail {

struct likelihood_access {
  static likelihood make(likelihood_parts parts) { return likelihood{std::move(parts)}; }
  static likelihood_state& state(const likelihood& like) { return *like.state_; }
  static const std::vector<double>& values(const likelihood& like) { return like.values_; }
  static const std::vector<std::size_t>& free(const likelihood& like) { return like.free_; }

  /// The same likelihood and settings, sharing nothing that a call changes.
  static likelihood clone(const likelihood& like) {
    likelihood copy{like.state_->parts};
    copy.adopt_changes(like);
    return copy;
  }

  template <std::invocable<likelihood_state&> Use>
  static auto at(const likelihood& like, std::span<const double> x, Use use) {
    return like.at(x, [&] { return use(*like.state_); });
  }
};

} // namespace detail
} // namespace fusefit
