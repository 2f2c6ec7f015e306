#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/model/compose.hpp>

#include <concepts>
#include <vector>

namespace fusefit {

/// The model's integral over some windows, as a function of its parameters: a number of events if it has yields,
/// else a fraction. The windows may lie outside those of the fit, as a signal region does between its sidebands.
expression integral(const any_model& model, const std::vector<observable>& windows);

/// The same at the fitted values, with its propagated error: `integral(model, result, {m.within({{5.2, 5.4}})})`.
measurement integral(const any_model& model, const fit_result& result, const std::vector<observable>& windows);

namespace detail {
expression integral_in(const any_model& model, const condition& region);
} // namespace detail

/// The model's integral over the part of its range where a condition holds: `integral(model, x * x + y * y < 1)`.
template <std::same_as<condition> Condition>
expression integral(const any_model& model, const Condition& region) {
  return detail::integral_in(model, region);
}

/// The same at the fitted values, with its propagated error.
template <std::same_as<condition> Condition>
measurement integral(const any_model& model, const fit_result& result, const Condition& region) {
  return result.propagate(integral(model, region));
}

} // namespace fusefit
