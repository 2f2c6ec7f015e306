#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/math/detail/lookups.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace fusefit::sky {

FUSEFIT_INLINE spectrum::spectrum(expression amplitude, std::function<expression(const expression&)> log_shape,
                                  const normalisation& scale)
    : spectrum(detail::spectrum_formula{std::move(amplitude), {std::move(log_shape)}, scale}) {}

FUSEFIT_INLINE spectrum::spectrum(detail::spectrum_formula formula)
    : formula_(std::make_shared<const detail::spectrum_formula>(std::move(formula))) {}

FUSEFIT_INLINE const expression& spectrum::amplitude() const { return formula_->amplitude(); }

FUSEFIT_INLINE expression spectrum::operator()(const expression& energy) const {
  if (const auto number = detail::constant_value(energy)) formula_->demand_energy(*number);
  return formula_->at_log(log(energy)).value();
}

FUSEFIT_INLINE expression spectrum::photon_flux(double lo, double hi) const {
  return formula_->integral({{lo, hi}});
}

FUSEFIT_INLINE expression spectrum::energy_flux(double lo, double hi) const {
  return formula_->integral({{lo, hi}}, 1);
}

FUSEFIT_INLINE spectrum power_law(const expression& amplitude, const expression& index,
                                  const normalisation& scale) {
  return spectrum{
      detail::spectrum_formula{amplitude, {[=](const expression& t) { return -index * t; }, index}, scale}};
}

FUSEFIT_INLINE spectrum log_parabola(const expression& amplitude, const expression& alpha, const expression& beta,
                                     const normalisation& scale) {
  return {amplitude, [=](const expression& t) { return -alpha * t - beta * square(t); }, scale};
}

FUSEFIT_INLINE spectrum cutoff_power_law(const expression& amplitude, const expression& index,
                                         const expression& cutoff, const normalisation& scale) {
  return super_cutoff_power_law(amplitude, index, cutoff, 1.0, scale);
}

FUSEFIT_INLINE spectrum super_cutoff_power_law(const expression& amplitude, const expression& index,
                                               const expression& cutoff, const expression& sharpness,
                                               const normalisation& scale) {
  const expression rate = select(cutoff > 0, pow(scale.pivot / cutoff, sharpness), detail::not_a_number);
  return {amplitude, [=](const expression& t) { return -index * t - rate * exp(sharpness * t); }, scale};
}

FUSEFIT_INLINE spectrum broken_power_law(const expression& amplitude, const expression& index_below,
                                         const expression& index_above, const expression& break_energy,
                                         const normalisation& scale) {
  const expression kink = select(break_energy > 0, log(break_energy), detail::not_a_number);
  const expression at_break = kink - std::log(scale.pivot);
  const auto logarithm = [=](const expression& t) {
    return -index_below * t + (index_below - index_above) * select(t < at_break, 0.0, t - at_break);
  };
  return spectrum{detail::spectrum_formula{amplitude, {.logarithm = logarithm, .kink = kink}, scale}};
}

FUSEFIT_INLINE spectrum tabulated_spectrum(const spectrum_table& table, const expression& scale,
                                           const expression& tilt, double pivot) {
  using namespace detail;
  const grid energies{table.energies, true, "the energies of a tabulated spectrum"};
  check_table_values(table.values, table.energies.size(), "a tabulated spectrum");
  if (contains(table.values, 0.0))
    throw data_error(concat("a tabulated spectrum is 0 at the energy ", table.energies[index_of(table.values, 0.0)],
                            ", which no power law joins: end the table before it"));
  lookup_table knots;
  lookup_table slopes;
  lookup_table heights; // of each piece's line at the pivot
  for (const double energy : table.energies) knots.push_back(std::log(energy / pivot));
  for (std::size_t k = 0; k + 1 < knots.size(); ++k) {
    slopes.push_back(std::log(table.values[k + 1] / table.values[k]) / (knots[k + 1] - knots[k]));
    heights.push_back(std::log(table.values[k]) - slopes[k] * knots[k]);
  }
  const auto logarithm = [tilt, edges = share_table(knots), slope = share_table(slopes),
                          height = share_table(heights)](const expression& t) {
    const expression piece = bin_of(edges, t);
    return entry_of(height, piece) + entry_of(slope, piece) * t - tilt * t;
  };
  return spectrum{spectrum_formula{scale, {.logarithm = logarithm, .table = energies}, at_pivot(pivot)}};
}

} // namespace fusefit::sky
