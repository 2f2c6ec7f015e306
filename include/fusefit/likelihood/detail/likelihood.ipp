#pragma once

#include <fusefit/backend/detail/balance_state.hpp>
#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

FUSEFIT_INLINE evaluator& likelihood_state::calls() {
  if (!compiled) compiled = std::make_unique<evaluator>(parts, planned, others.get());
  return *compiled;
}

inline Eigen::MatrixXd last_matrix(const likelihood& like, pass_kind kind, std::span<const double> x) {
  return call_at(like, x, [&](likelihood_state& state) {
    const auto results = state.evaluate(kind, like.settings().free);
    return symmetric_matrix(results.last(triangle_size(x.size())), x.size());
  });
}

/// The caller holds the lock.
inline std::vector<const balance_state*> balanced_engines(const likelihood& like, bool anew) {
  like.state().take_settings(like.settings());
  evaluator& calls = like.state().calls();
  std::vector<const balance_state*> engines;
  for (const auto& group : calls.groups())
    if (balance_state* const hybrid = group.runner().fusefit_balance_state()) {
      if (anew) hybrid->forget_split();
      if (!hybrid->balanced()) calls.evaluate(pass_kind::value, like.settings().free, like.settings().values);
      engines.push_back(hybrid);
    }
  return engines;
}

inline balance_report report_balance(const likelihood& like, bool anew) {
  likelihood_state& state = like.state();
  const std::scoped_lock lock{state.mutex};
  const auto engines = balanced_engines(like, anew);
  if (state.calls().groups().size() > 1)
    throw usage_error(
        "the terms of this likelihood have different backends, so there is no single split: see describe()");
  return engines.empty() ? balance_report{.cycles = {}, .split = {state.count_events().kept}}
                         : engines.front()->report;
}

} // namespace detail

FUSEFIT_INLINE likelihood::likelihood() : likelihood(detail::likelihood_parts{}) {}

FUSEFIT_INLINE likelihood::likelihood(const any_model& model, const dataset& data, const backend& runs_on)
    : likelihood(detail::parts_for_model(model, data, runs_on)) {
  state_->take_settings(settings_);
  state_->calls();
}

FUSEFIT_INLINE likelihood::likelihood(detail::likelihood_parts parts)
    : state_(std::make_shared<detail::likelihood_state>(std::move(parts))) {
  set_new_parameters();
}

FUSEFIT_INLINE likelihood::likelihood(detail::likelihood_parts parts, detail::likelihood_settings settings)
    : state_(std::make_shared<detail::likelihood_state>(std::move(parts))), settings_(std::move(settings)) {
  for (const std::size_t p : settings_.free) free_parameters_.push_back(all_parameters()[p]);
}

FUSEFIT_INLINE const std::vector<parameter>& likelihood::all_parameters() const { return state_->parameters(); }

FUSEFIT_INLINE std::vector<double> likelihood::start() const {
  std::vector<double> x;
  x.reserve(settings_.free.size());
  for (const std::size_t p : settings_.free) x.push_back(settings_.values[p]);
  return x;
}

FUSEFIT_INLINE likelihood& likelihood::set(const parameter& p, double value) {
  detail::check_value(p, value);
  settings_.values[state_->parts.parameters.place_of(p)] = value;
  return *this;
}

FUSEFIT_INLINE double likelihood::nll(std::span<const double> x) const {
  return detail::call_at(*this, x, [&](detail::likelihood_state& state) {
    return state.evaluate(detail::pass_kind::value, settings_.free).front();
  });
}

FUSEFIT_INLINE double likelihood::nll() const {
  const std::scoped_lock lock{state_->mutex};
  state_->take_settings(settings_);
  return state_->evaluate(detail::pass_kind::value, settings_.free).front();
}

FUSEFIT_INLINE double likelihood::nll_and_gradient(std::span<const double> x, std::span<double> gradient) const {
  detail::check_size(*this, gradient, "the gradient");
  return detail::call_at(*this, x, [&](detail::likelihood_state& state) {
    const std::span<const double> results = state.evaluate(detail::pass_kind::gradient, settings_.free);
    std::copy_n(results.begin() + detail::result_layout::gradient, gradient.size(), gradient.begin());
    return results.front();
  });
}

FUSEFIT_INLINE Eigen::VectorXd likelihood::gradient(std::span<const double> x) const {
  Eigen::VectorXd g(settings_.free.size());
  nll_and_gradient(x, {g.data(), settings_.free.size()});
  return g;
}

FUSEFIT_INLINE Eigen::MatrixXd likelihood::hessian(std::span<const double> x) const {
  return detail::last_matrix(*this, detail::pass_kind::hessian, x);
}

FUSEFIT_INLINE Eigen::MatrixXd likelihood::score_outer_product(std::span<const double> x) const {
  return detail::last_matrix(*this, detail::pass_kind::outer, x);
}

FUSEFIT_INLINE std::string likelihood::explain(std::span<const double> x) const {
  return detail::call_at(*this, x, [&](detail::likelihood_state& state) -> std::string {
    if (std::isfinite(state.evaluate(detail::pass_kind::value, settings_.free).front())) return {};
    const std::string fault = state.from_any_process(detail::find_fault(state.calls(), state.parts, state.point));
    return fault.empty() ? "every event is possible, but their sum overflows" : fault;
  });
}

FUSEFIT_INLINE std::string likelihood::describe() const {
  const std::scoped_lock lock{state_->mutex};
  detail::balanced_engines(*this, false);
  std::string text = detail::join(state_->calls().groups(), "\n", [](const auto& group) {
    const std::string engine = group.runner().describe();
    return engine.find('\n') == std::string::npos
               ? detail::concat(engine, "; ", detail::events_in(group.samples()), " events")
               : engine;
  });
  for (const auto& group : state_->calls().groups())
    for (const std::string& line : group.shortcuts()) text += '\n' + line;
  for (const backend& runs_on : state_->calls().compiled().backends())
    for (const std::string& card : runs_on.cards_left_out().lines) text += "\nnot used: " + card;
  for (const std::string& way : state_->calls().compiled().model().ways()) text += '\n' + way;
  return state_->others ? detail::concat(state_->others->describe(), '\n', text) : text;
}

FUSEFIT_INLINE balance_report likelihood::balance() const { return detail::report_balance(*this, false); }

FUSEFIT_INLINE balance_report likelihood::rebalance() { return detail::report_balance(*this, true); }

FUSEFIT_INLINE std::size_t likelihood::events() const { return state_->events.kept; }

FUSEFIT_INLINE std::size_t likelihood::dropped() const { return state_->events.dropped; }

FUSEFIT_INLINE bool likelihood::weighted() const { return state_->events.weighted; }

FUSEFIT_INLINE likelihood& likelihood::operator+=(const likelihood& other) {
  if (state_->others || other.state_->others)
    throw usage_error("add likelihoods and constraints first, then spread their sum over MPI ranks");
  if (this == &other) return *this += likelihood{other};
  state_->parts.parameters.check_names(other.state_->parts.parameters);
  if (state_.use_count() > 1)
    state_ = std::make_shared<detail::likelihood_state>(state_->parts, state_->events);
  else
    std::atomic_thread_fence(std::memory_order_acquire); // another thread may just have let go of its copy
  state_->add(*other.state_);
  set_new_parameters();
  adopt_changes(other);
  return *this;
}

FUSEFIT_INLINE likelihood& likelihood::make_free(const parameter& target, bool wanted) {
  const std::size_t place = state_->parts.parameters.place_of(target);
  if (settings_.is_free(place) == wanted) return *this;
  const std::ptrdiff_t before = settings_.free_before(place);
  if (wanted) {
    settings_.free.insert(settings_.free.begin() + before, place);
    free_parameters_.insert(free_parameters_.begin() + before, all_parameters()[place]);
  } else {
    settings_.free.erase(settings_.free.begin() + before);
    free_parameters_.erase(free_parameters_.begin() + before);
  }
  return *this;
}

FUSEFIT_INLINE void likelihood::set_new_parameters() {
  for (std::size_t p = settings_.values.size(); p < all_parameters().size(); ++p) {
    const parameter& declared = all_parameters()[p];
    settings_.values.push_back(declared.value());
    if (declared.fixed()) continue;
    settings_.free.push_back(p);
    free_parameters_.push_back(declared);
  }
}

FUSEFIT_INLINE void likelihood::adopt_changes(const likelihood& from) {
  for (std::size_t p = 0; p < from.settings_.values.size(); ++p) {
    const parameter& target = from.all_parameters()[p];
    if (from.settings_.values[p] != target.value()) set(target, from.settings_.values[p]);
    if (from.settings_.is_free(p) == target.fixed()) make_free(target, target.fixed());
  }
}

} // namespace fusefit
