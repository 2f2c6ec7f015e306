#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/run.hpp>
#include <fusefit/fit/fit.hpp>

#include <utility>

namespace fusefit {

FUSEFIT_INLINE fit_result fit(likelihood like, const fit_options& options) {
  const auto& terms = like.state().parts.terms;
  bool needs_events = true;
  for (const auto& term : terms) needs_events = needs_events && !term->yields;
  if (like.events() == 0 && !terms.empty() && needs_events)
    throw data_error(detail::concat("there are no events to fit (", like.dropped(),
                                    " were outside the range), and the model has no yields"));
  return detail::fit_as_it_is(std::move(like), options);
}

FUSEFIT_INLINE fit_result fit(const any_model& model, const dataset& data, const fit_options& options) {
  return fit(likelihood{model, data}, options);
}

} // namespace fusefit
