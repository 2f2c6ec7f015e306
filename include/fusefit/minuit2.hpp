// Opt-in: a likelihood as a function for Minuit2, standalone or ROOT's.
#pragma once

#include <fusefit/fusefit.hpp>

#include <Minuit2/FCNBase.h>
#if __has_include(<Minuit2/FCNGradientBase.h>)
#include <Minuit2/FCNGradientBase.h>
#endif
#include <Minuit2/MnUserParameters.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// Minuit2 passes a point as a vector in some releases and as a span in others.
template <class Result, class Owner, class Point>
Point first_argument(Result (Owner::*)(Point) const);

using minuit2_point = decltype(first_argument(&ROOT::Minuit2::FCNBase::operator()));

#if __has_include(<Minuit2/FCNGradientBase.h>)
using minuit2_base = ROOT::Minuit2::FCNGradientBase;
#else
struct minuit2_base : ROOT::Minuit2::FCNBase {
  bool HasGradient() const override { return true; }
};
#endif

} // namespace detail

/// A likelihood as a function for Minuit2, with its exact gradient. A point has a value for each free parameter.
///
/// Minuit2's line search cannot use infinity, so at an impossible point the value is far above the highest so far,
/// and the gradient is 0.
class minuit2_function : public detail::minuit2_base {
public:
  /// Keeps a copy, so later changes to the caller's likelihood do not reach it.
  explicit minuit2_function(likelihood like) : like_(std::move(like)) {}

  /// The NLL; always finite.
  double operator()(detail::minuit2_point x) const override {
    const double value = like_.nll({x.data(), x.size()});
    const std::scoped_lock lock{mutex_};
    if (!std::isfinite(value)) return std::isfinite(highest_) ? highest_ + 1000 + 0.01 * std::abs(highest_) : 1e30;
    highest_ = std::max(highest_, value);
    return value;
  }

  /// The exact derivatives of the NLL.
  std::vector<double> Gradient(detail::minuit2_point x) const override { // NOLINT(modernize-use-nodiscard)
    std::vector<double> gradient(x.size());
    if (!std::isfinite(like_.nll_and_gradient({x.data(), x.size()}, gradient))) std::ranges::fill(gradient, 0);
    return gradient;
  }

  /// The rise of the NLL that marks one error: 0.5, unless SetErrorDef has changed it.
  [[nodiscard]] double Up() const override { return level_; }
  /// Sets Up(), such as to 2 for errors of two sigma.
  void SetErrorDef(double level) override { level_ = level; }

  /// The free parameters at start(), with their limits. First steps are the errors that the scores suggest.
  [[nodiscard]] ROOT::Minuit2::MnUserParameters parameters() const {
    const std::vector<double> start = like_.start();
    const Eigen::VectorXd curvature = like_.score_outer_product(start).diagonal();
    ROOT::Minuit2::MnUserParameters list;
    for (unsigned i = 0; i < start.size(); ++i) {
      const parameter& p = like_.parameters()[i];
      const double error = 1 / std::sqrt(curvature(i));
      list.Add(p.name(), start[i],
               error > 0 && std::isfinite(error) ? error : 0.1 * std::max(std::abs(start[i]), 1e-3));
      if (std::isfinite(p.min()) && std::isfinite(p.max()))
        list.SetLimits(i, p.min(), p.max());
      else if (std::isfinite(p.min()))
        list.SetLowerLimit(i, p.min());
      else if (std::isfinite(p.max()))
        list.SetUpperLimit(i, p.max());
    }
    return list;
  }

private:
  likelihood like_;
  double level_ = 0.5;
  mutable std::mutex mutex_;
  mutable double highest_ = -detail::infinity;
};

} // namespace fusefit
