#pragma once

#include <fusefit/binned/binned_likelihood.hpp>
#include <fusefit/binned/detail/histogram_channel.hpp>
#include <fusefit/detail/math/statistics.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/at_result.hpp>

#include <cmath>
#include <cstddef>
#include <memory>

namespace fusefit {

FUSEFIT_INLINE likelihood binned_likelihood(const any_model& model, const binned_data& data,
                                            const binned_options& options) {
  const auto source = std::make_shared<const detail::histogram_channel>(model, data, options.method);
  return likelihood{source->parts(source, options.runs_on)};
}

FUSEFIT_INLINE chi_square_test chi_square(const likelihood& like, const fit_result& result) {
  using namespace detail;
  const likelihood best = at_result(like, result);
  const likelihood_parts& parts = like.state().parts;
  const parameter_point point = point_of(best.all_parameters(), best.settings().values);
  misfit whole;
  for (const auto& term : parts.terms) {
    if (!term->binned)
      throw usage_error(concat("the events of ", term->name,
                               " are not binned, so they have no saturated model: "
                               "use chi_square(model, data, result, x)"));
    if (!term->binned->is_first) continue;
    const misfit own = term->binned->source->misfit_at(point);
    whole = {whole.chi_square + own.chi_square, whole.degrees + own.degrees};
  }
  likelihood_parts constraints = parts;
  constraints.terms.clear();
  whole.chi_square += 2 * likelihood{std::move(constraints), best.settings()}.nll();
  for (const auto& constraint : parts.declared_constraints) whole.degrees += constraint->centres.size();

  const std::size_t fitted = result.parameters().size();
  if (whole.degrees <= fitted)
    throw usage_error(
        concat("the ", fitted, " fitted parameters leave none of the ", whole.degrees, " degrees of freedom"));
  const std::size_t degrees = whole.degrees - fitted;
  return {whole.chi_square, degrees, std::exp(log_chi_square_tail(whole.chi_square, degrees))};
}

} // namespace fusefit
