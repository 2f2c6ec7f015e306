// A likelihood as the minimiser sees it.
#pragma once

#include <fusefit/detail/math/matrices.hpp>
#include <fusefit/fit/detail/terrain.hpp>
#include <fusefit/fit/options.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// The NLL and its derivatives at one point.
struct local_model {
  std::vector<double> x;
  double nll = infinity;
  bool usable = false; ///< everything is finite
  Eigen::VectorXd gradient{};
  Eigen::MatrixXd outer{};
  Eigen::MatrixXd hessian{};
  bool exact = false; ///< whether it has the Hessian

  /// Whether the density is linear in a parameter, as in a yield or a fraction. It needs the Hessian.
  [[nodiscard]] bool is_amount(Eigen::Index p) const {
    return outer(p, p) > 0 && std::abs(hessian(p, p) / outer(p, p) - 1) < 1e-9;
  }

  static local_model from(std::vector<double> x, result_layout layout, std::span<const double> results) {
    local_model point{.x = std::move(x), .nll = results.front(), .exact = layout.kind == pass_kind::hessian};
    point.usable = std::ranges::all_of(results, [](double r) { return std::isfinite(r); });
    point.gradient = vector_of(results.subspan(result_layout::gradient, layout.parameters));
    if (has_outer_product(layout.kind))
      point.outer = symmetric_matrix(results.subspan(layout.outer()), layout.parameters);
    if (point.exact) point.hessian = symmetric_matrix(results.subspan(layout.hessian()), layout.parameters);
    return point;
  }
};

/// Where a minimiser stopped, and why.
struct minimum {
  local_model point;
  fit_status status = fit_status::converged;
  double distance = infinity;
  std::size_t passes = 0;
  std::size_t batches = 0;        ///< of a minimiser that stayed on a device; 0 for the host's loop
  std::vector<bool> at_limit{};   ///< also a hair from a limit that is an impossible point
  std::vector<double> obstacle{}; ///< an impossible point that a step from here led to, if any did
  std::vector<roughness> rough{};
  terrain around{};
};

/// The likelihood with its free parameters set to `x`.
inline likelihood moved_to(likelihood like, const std::vector<double>& x) {
  for (std::size_t p = 0; p < x.size(); ++p) like.set(like.parameters()[p], x[p]);
  return like;
}

class objective {
public:
  explicit objective(const likelihood& like, coverage rows = coverage::all) : like_(&like), rows_(rows) {
    release_all();
  }

  [[nodiscard]] const std::vector<interval>& limits() const { return limits_; }
  [[nodiscard]] bool is_on_limit(std::size_t p, double x) const { return x == limits_[p].lo || x == limits_[p].hi; }
  [[nodiscard]] double within_limits(std::size_t p, double x) const {
    return std::clamp(x, limits_[p].lo, limits_[p].hi);
  }

  [[nodiscard]] bool is_within_limits(std::span<const double> x) const {
    return std::ranges::equal(limits_, x, &interval::contains);
  }

  /// Narrows a parameter's limits to one value.
  void hold(std::size_t p, double x) { limits_[p] = {x, x}; }

  void release_all() {
    limits_.clear();
    for (const parameter& p : like_->parameters()) limits_.push_back({p.min(), p.max()});
    if (const likelihood_settings& settings = like_->settings(); settings.narrowed)
      limits_[settings.free_before(settings.narrowed->place)] = settings.narrowed->limits;
  }

  /// What small weights shrink the NLL by.
  [[nodiscard]] double unit() const { return like_->state().events.nll_unit; }
  /// Those that count towards `max_passes`, and the others.
  [[nodiscard]] std::size_t passes() const { return passes_; }
  [[nodiscard]] std::size_t scanned() const { return scanned_; }

  double value(std::span<const double> x) {
    ++passes_;
    return value_at(x);
  }

  double scan_value(std::span<const double> x) {
    ++scanned_;
    return value_at(x);
  }

  [[nodiscard]] bool has_subsample_at(std::span<const double> x) const {
    return call_at(*like_, x, [](likelihood_state& state) { return state.has_subsample(); });
  }

  [[nodiscard]] std::vector<roughness> roughness_at(std::span<const double> x) const {
    return call_at(*like_, x, [&](likelihood_state& state) { return state.roughness_of(like_->settings().free); });
  }

  [[nodiscard]] bool is_hopeless_at(std::span<const double> x) const {
    return call_at(*like_, x, [&](likelihood_state& state) {
      return is_hopeless(state.calls(), like_->parameters(), state.point);
    });
  }

  local_model operator()(const std::vector<double>& x, pass_kind kind) {
    ++passes_;
    return call_at(*like_, x, [&](likelihood_state& state) {
      return local_model::from(x, {kind, x.size()}, state.evaluate(kind, like_->settings().free, rows_));
    });
  }

private:
  [[nodiscard]] double value_at(std::span<const double> x) const {
    return call_at(*like_, x, [&](likelihood_state& state) {
      return state.evaluate(pass_kind::value, like_->settings().free, rows_).front();
    });
  }

  const likelihood* like_;
  coverage rows_;
  std::vector<interval> limits_;
  std::size_t passes_ = 0;
  std::size_t scanned_ = 0;
};

} // namespace fusefit::detail
