// Photon spectra, dN/dE = k exp(formula in ln(E / E0)).
#pragma once

#include <fusefit/math/expression.hpp>
#include <fusefit/math/interval.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace fusefit::detail {
class spectrum_formula;
} // namespace fusefit::detail

namespace fusefit::sky {

/// What a spectrum's amplitude means.
struct normalisation {
  double pivot = 1;               ///< E0 of the formula; without a band, the amplitude is the factor k
  std::optional<interval> band{}; ///< with one, the amplitude is the photon flux in it
};

/// The amplitude is k, for a power law dN/dE at the pivot energy.
inline normalisation at_pivot(double energy) { return {.pivot = energy}; }

/// The amplitude is the photon flux between two energies. The pivot is the lower one.
inline normalisation in_band(double lo, double hi) { return {.pivot = lo, .band = interval{lo, hi}}; }

/// Photons per unit of energy, area and time, as a formula in the energy and some parameters. It is immutable.
class spectrum {
public:
  /// `log_shape` gives ln(dN/dE / k) from ln(E / pivot). Throws a model_error if the pivot is not above 0, or if
  /// the spectrum depends on an observable.
  spectrum(expression amplitude, std::function<expression(const expression&)> log_shape,
           const normalisation& scale);
  /// @private
  explicit spectrum(detail::spectrum_formula formula);

  /// As it was given: k, or the photon flux in the band of its normalisation.
  [[nodiscard]] const expression& amplitude() const;

  /// dN/dE at an energy, which may be a number or an observable.
  [[nodiscard]] expression operator()(const expression& energy) const;

  /// ∫ dN/dE dE, as a function of the parameters: `result.propagate` gives its value and error.
  [[nodiscard]] expression photon_flux(double lo, double hi) const;

  /// ∫ E dN/dE dE, likewise.
  [[nodiscard]] expression energy_flux(double lo, double hi) const;

  /// @private
  [[nodiscard]] const detail::spectrum_formula& formula() const { return *formula_; }

private:
  std::shared_ptr<const detail::spectrum_formula> formula_;
};

/// k (E / E0)^-index. Its integrals over energy hold at any index.
spectrum power_law(const expression& amplitude, const expression& index, const normalisation& scale);

/// k (E / E0)^-(alpha + beta ln(E / E0)).
spectrum log_parabola(const expression& amplitude, const expression& alpha, const expression& beta,
                      const normalisation& scale);

/// k (E / E0)^-index exp(-E / cutoff). A cut-off that is not above 0 is an impossible point.
spectrum cutoff_power_law(const expression& amplitude, const expression& index, const expression& cutoff,
                          const normalisation& scale);

/// k (E / E0)^-index exp(-(E / cutoff)^sharpness).
spectrum super_cutoff_power_law(const expression& amplitude, const expression& index, const expression& cutoff,
                                const expression& sharpness, const normalisation& scale);

/// k (E / E0)^-index_below up to the break, from which it goes on with the other index.
spectrum broken_power_law(const expression& amplitude, const expression& index_below, const expression& index_above,
                          const expression& break_energy, const normalisation& scale);

/// dN/dE at some energies.
struct spectrum_table {
  std::vector<double> energies; ///< two or more, rising and above 0
  std::vector<double> values;   ///< one for each, above 0
};

/// A table times scale (E / pivot)^-tilt. Power laws join its points. A band that reaches beyond them is a
/// data_error.
spectrum tabulated_spectrum(const spectrum_table& table, const expression& scale = 1.0,
                            const expression& tilt = 0.0, double pivot = 1);

} // namespace fusefit::sky
