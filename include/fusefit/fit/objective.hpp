// A likelihood as the minimiser sees it.
#pragma once

#include <fusefit/fit/options.hpp>
#include <fusefit/likelihood/access.hpp>
#include <fusefit/math/matrices.hpp>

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

  static local_model from(std::vector<double> x, result_layout layout, std::span<const double> results) {
    local_model point{.x = std::move(x), .nll = results.front(), .exact = layout.kind == pass_kind::hessian};
    point.usable = std::ranges::all_of(results, [](double r) { return std::isfinite(r); });
    point.gradient = vector_of(results.subspan(result_layout::gradient, layout.parameters));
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
  std::size_t batches = 0; ///< of a minimiser that stayed on a device; 0 for the host's loop
};

class objective {
public:
  explicit objective(const likelihood& like) : like_(&like) {}

  [[nodiscard]] const std::vector<parameter>& parameters() const { return like_->parameters(); }
  [[nodiscard]] std::size_t passes() const { return passes_; }

  double value(std::span<const double> x) {
    ++passes_;
    return like_->nll(x);
  }

  local_model operator()(const std::vector<double>& x, pass_kind kind) {
    ++passes_;
    return likelihood_access::at(*like_, x, [&](likelihood_state& state) {
      return local_model::from(x, {kind, x.size()}, state.evaluate(kind, likelihood_access::free(*like_)));
    });
  }

private:
  const likelihood* like_;
  std::size_t passes_ = 0;
};

} // namespace fusefit::detail
