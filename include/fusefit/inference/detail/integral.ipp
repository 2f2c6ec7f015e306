#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/integral.hpp>
#include <fusefit/model/detail/marginal.hpp>

#include <vector>

namespace fusefit {

FUSEFIT_INLINE expression integral(const any_model& model, const std::vector<observable>& windows) {
  detail::check_cuts(*model.tree(), windows);
  return detail::marginal(*model.tree(), {}, {windows});
}

FUSEFIT_INLINE expression detail::integral_in(const any_model& model, const condition& region) {
  return integral_where(*model.tree(), region.indicator());
}

FUSEFIT_INLINE measurement integral(const any_model& model, const fit_result& result,
                                    const std::vector<observable>& windows) {
  return result.propagate(integral(model, windows));
}

} // namespace fusefit
