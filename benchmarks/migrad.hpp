// Minuit2 as a rival, where it is found.
#pragma once

#include "problems.hpp"

#ifdef BENCH_WITH_MINUIT2
#include <fusefit/minuit2.hpp>

#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MnHesse.h>
#include <Minuit2/MnMigrad.h>
#include <Minuit2/MnPrint.h>
#endif

namespace bench {

struct migrad_outcome {
  double nll = NAN; ///< without Minuit2, NaN
  std::size_t calls = 0;
};

#ifdef BENCH_WITH_MINUIT2
inline constexpr bool has_minuit2 = true;

/// Migrad and Hesse on the likelihood with its exact gradient, or else on `plain` with finite differences.
inline migrad_outcome migrad(const ff::likelihood& like, const function& plain = {}) {
  using point = ff::detail::minuit2_point;
  struct counted final : ff::minuit2_function {
    using minuit2_function::minuit2_function;
    mutable std::size_t calls = 0;
    double operator()(point x) const override { return ++calls, minuit2_function::operator()(x); }
    std::vector<double> Gradient(point x) const override { return ++calls, minuit2_function::Gradient(x); }
  };
  struct value_only final : ROOT::Minuit2::FCNBase {
    function nll;
    mutable std::size_t calls = 0;
    double operator()(point x) const override { return ++calls, nll(x); }
    double Up() const override { return 0.5; }
  };
  ROOT::Minuit2::MnPrint::SetGlobalLevel(-1);
  const counted exact{like};
  value_only numeric;
  numeric.nll = plain;
  const auto run = [&](const auto& fcn) -> migrad_outcome {
    ROOT::Minuit2::FunctionMinimum found = ROOT::Minuit2::MnMigrad{fcn, exact.parameters()}();
    ROOT::Minuit2::MnHesse{}(fcn, found);
    return {found.Fval(), fcn.calls};
  };
  return plain ? run(numeric) : run(exact);
}
#else
inline constexpr bool has_minuit2 = false;
inline migrad_outcome migrad(const ff::likelihood& /*like*/, const function& /*plain*/ = {}) { return {}; }
#endif

} // namespace bench
