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
  misfit even;
  for (const auto& term : parts.terms) {
    if (!term->binned)
      throw usage_error(concat("the events of ", term->name,
                               " are not binned, so they have no saturated model: "
                               "use chi_square(model, data, result, x)"));
    if (!term->binned->is_first) continue;
    const auto [own, own_even] = term->binned->source->misfit_at(point);
    whole.add(own);
    even.add(own_even);
  }
  likelihood_parts rest = parts;
  rest.terms.clear();
  rest.penalties.clear();
  misfit constraints{2 * likelihood{std::move(rest), best.settings()}.nll()};
  for (const auto& constraint : parts.declared_constraints) constraints.degrees += constraint->centres.size();
  whole.add(constraints);
  even.add(constraints);

  const std::size_t fitted = result.parameters().size();
  if (whole.degrees <= fitted)
    throw usage_error(
        concat("the ", fitted, " fitted parameters leave none of the ", whole.degrees, " degrees of freedom"));
  // With only a handful of events, no bins are left once the sparse ones are joined.
  const double p_value =
      even.degrees > fitted ? std::exp(log_chi_square_tail(even.chi_square, even.degrees - fitted)) : not_a_number;
  return {whole.chi_square, whole.degrees - fitted, p_value};
}

} // namespace fusefit
