// The same model, normalised in another way: in a region, on a sample, or without some of its observables.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <utility>
#include <vector>

namespace fusefit {

namespace detail {

declaration declare_sample(const dataset& sample);

template <composable M>
erased_model<has_yields<M>> reworked(declaration how, const M& model) {
  return erased_model<has_yields<M>>{build(std::move(how), {built_from(model)})};
}

} // namespace detail

/// The model where a condition holds, and 0 elsewhere: `within(x * x + y * y < 1, model)`. Each term of a sum is
/// normalised over that region, so a yield counts the events inside it.
template <detail::composable M>
detail::erased_model<detail::has_yields<M>> within(const condition& region, const M& model) {
  return detail::reworked({.type = detail::declaration::kind::region, .arguments = {region.indicator()}}, model);
}

/// The model with each shape in the sample's observables divided by its weighted mean over those Monte Carlo
/// events, in place of its integral. The density is then relative to that of the sample, which is how an efficiency
/// enters that is known only from simulation. Throws data_error unless the sample's weights have a positive sum.
template <detail::composable M>
detail::erased_model<detail::has_yields<M>> normalised_on(const dataset& sample, const M& model) {
  return detail::reworked(detail::declare_sample(sample), model);
}

/// The density of the model's other observables, with these integrated over their ranges.
template <detail::composable M>
detail::erased_model<detail::has_yields<M>> integrated_out(const std::vector<observable>& observables,
                                                           const M& model) {
  return detail::reworked({.type = detail::declaration::kind::marginal, .over = observables}, model);
}

} // namespace fusefit
