#pragma once

#include <fusefit/likelihood/detail/plain_tree.hpp>
#include <fusefit/math/compensated.hpp>

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit {

/// The NLL of a typed tree, from its shapes' formulas inlined into one plain loop over the events.
///
/// It is the number that `likelihood{model, data}.nll()` gives, at the declared values or those in `at`, and
/// +infinity at an impossible point. It uses no graph, backend, SIMD or thread, so it is slower, and checks them.
///
/// The model must be made of shape structs, not of `pdf`s, and each needs an integral in closed form. Throws
/// usage_error for what shows only at run time: factors that share an observable, or an Argus shape with p ≠ 0.5.
template <detail::composable Model>
double plain_nll(const Model& model, const dataset& data, const std::vector<setting>& at = {}) {
  detail::plain_inputs inputs{model, data, at};
  auto tree = detail::plain_tree(model, inputs);
  if (!inputs.is_possible() || tree.total < 0) return detail::infinity;

  compensated sum;
  if constexpr (detail::has_yields<Model>) sum += tree.total;
  const std::span<const double> weights = data.weights();
  for (std::size_t event = 0; event < data.size(); ++event)
    if (const double weight = weights.empty() ? 1 : weights[event]; weight != 0)
      sum += -weight * tree.density(event).logarithm().value;
  return std::isfinite(sum.value()) ? sum.value() : detail::infinity;
}

} // namespace fusefit
