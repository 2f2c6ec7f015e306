// A fit from start to verdict, on the host or a device.
#pragma once

#include <fusefit/fit/minimiser.hpp>
#include <fusefit/fit/verdict.hpp>
#ifdef FUSEFIT_WITH_OPENCL
#include <fusefit/fit/resident.hpp>
#endif

#include <utility>

namespace fusefit::detail {

/// A long or troubled descent is a sign of several minima, so it gets a second opinion from the same start.
inline minimum minimise_on_host(const likelihood& like, const fit_options& options) {
  constexpr std::size_t long_descent = 20;
  objective nll{like};
  descent first{nll, options, like.start(), {}};
  minimum best = first.run();
  const bool sound = best.status == fit_status::converged && first.ended_well();
  const bool can_go_on =
      best.point.usable && best.status != fit_status::cancelled && 2 * nll.passes() < options.max_passes;
  if (nll.passes() < (sound ? long_descent : long_descent / 2) || !can_go_on) return best;

  descent second{nll, options, like.start(), {.damping = 3, .memory = 0}};
  minimum other = second.run();
  const bool lower = other.point.nll < best.point.nll - options.tolerance;
  if (other.status == fit_status::cancelled)
    best.status = other.status;
  else if (lower && (!sound || (other.status == fit_status::converged && second.ended_well())))
    best = std::move(other);
  best.passes = nll.passes();
  return best;
}

inline minimum minimise(const likelihood& like, fit_options options) {
  if (!(options.tolerance > 0))
    throw usage_error(concat("fit_options::tolerance must be above 0, but is ", options.tolerance));
  options.tolerance *= likelihood_access::state(like).events.nll_unit;
#ifdef FUSEFIT_WITH_OPENCL
  if (options.on_device)
    if (auto found = minimise_on_device(like, options)) return *std::move(found);
#endif
  return minimise_on_host(like, options);
}

/// Also where there are no events: a study counts an empty toy as a failure, and goes on.
inline fit_result fit_as_it_is(likelihood like, const fit_options& options) {
  for (const auto& [target, value] : options.start)
    if (contains(likelihood_access::free(like), place_of(like.all_parameters(), target))) like.set(target, value);
  for (const auto& [target, value] : options.fixed) like.fix(target, value);
  return judge(like, minimise(like, options), options.errors);
}

} // namespace fusefit::detail
