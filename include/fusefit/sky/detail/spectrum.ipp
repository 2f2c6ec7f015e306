#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace fusefit::sky {

FUSEFIT_INLINE spectrum::spectrum(expression amplitude, std::function<expression(const expression&)> log_shape,
                                  const normalisation& scale)
    : spectrum(detail::spectrum_formula{std::move(amplitude), std::move(log_shape), scale, std::nullopt}) {}

FUSEFIT_INLINE spectrum::spectrum(detail::spectrum_formula formula)
    : formula_(std::make_shared<const detail::spectrum_formula>(std::move(formula))) {}

FUSEFIT_INLINE const expression& spectrum::amplitude() const { return formula_->amplitude(); }

FUSEFIT_INLINE expression spectrum::operator()(const expression& energy) const {
  return formula_->at_log(log(energy)).value();
}

FUSEFIT_INLINE expression spectrum::photon_flux(double lo, double hi) const {
  return formula_->integral(detail::energy_weight{{lo, hi}});
}

FUSEFIT_INLINE expression spectrum::energy_flux(double lo, double hi) const {
  return formula_->integral(detail::energy_weight{{lo, hi}}, 1);
}

FUSEFIT_INLINE spectrum power_law(const expression& amplitude, const expression& index,
                                  const normalisation& scale) {
  return spectrum{
      detail::spectrum_formula{amplitude, [=](const expression& t) { return -index * t; }, scale, index}};
}

FUSEFIT_INLINE spectrum log_parabola(const expression& amplitude, const expression& alpha, const expression& beta,
                                     const normalisation& scale) {
  return {amplitude, [=](const expression& t) { return -alpha * t - beta * square(t); }, scale};
}

FUSEFIT_INLINE spectrum cutoff_power_law(const expression& amplitude, const expression& index,
                                         const expression& cutoff, const normalisation& scale) {
  const expression rate = select(cutoff > 0, scale.pivot / cutoff, detail::not_a_number);
  return {amplitude, [=](const expression& t) { return -index * t - rate * exp(t); }, scale};
}

} // namespace fusefit::sky
