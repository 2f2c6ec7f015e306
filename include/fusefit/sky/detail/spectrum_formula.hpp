// The mathematics of a spectrum, dN/dE = amplitude * exp(log_shape(ln(E / E0)) - log_norm). The norm is 1, or the
// shape's integral over the band in which the amplitude is the flux.
#pragma once

#include <fusefit/sky/detail/energy_integral.hpp>
#include <fusefit/sky/detail/table.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// ln(dN/dE / k), and what its integrals need to know of it.
struct spectral_shape {
  std::function<expression(const expression&)> logarithm; ///< of ln(E / E0)
  std::optional<expression> index{}; ///< of a pure power law, whose integrals then hold however steep it is
  std::optional<expression> kink{};  ///< ln E of a break
  std::optional<grid> table{};       ///< the energies of a table, beyond which it is not defined
};

class spectrum_formula {
public:
  spectrum_formula(expression amplitude, spectral_shape shape, const sky::normalisation& scale)
      : amplitude_(std::move(amplitude)), shape_(std::move(shape)), log_pivot_(std::log(scale.pivot)) {
    if (!std::isfinite(log_pivot_))
      throw model_error(concat("a spectrum's pivot energy must be above 0, but is ", scale.pivot));
    if (!observables_of(arguments()).empty())
      throw model_error("a spectrum can depend on parameters and the energy only");
    if (scale.band) log_norm_ = shape_integral({*scale.band}, 0).logarithm();
  }

  /// The same shape, scaled to a photon flux of 1 in a band.
  [[nodiscard]] spectrum_formula of_unit_flux(interval band) const {
    return {1.0, shape_, {std::exp(log_pivot_), band}};
  }

  /// Throws for an energy at which it is not defined.
  void demand_energy(double energy) const {
    if (shape_.table) (void)shape_.table->locate(energy);
  }

  [[nodiscard]] const expression& amplitude() const { return amplitude_; }

  /// Expressions that between them hold all its parameters.
  [[nodiscard]] std::vector<expression> arguments() const {
    return {amplitude_, shape_.logarithm(placeholder(op::dummy, 0))};
  }

  /// dN/dE, given ln E.
  [[nodiscard]] factored at_log(const expression& log_energy) const {
    return {amplitude_, {-log_norm_, shape_.logarithm(log_energy - log_pivot_)}};
  }

  /// ∫ weight E^moment dN/dE dE.
  [[nodiscard]] expression integral(const weighting& weight, double moment = 0) const {
    const factored shape = shape_integral(weight, moment);
    return amplitude_ * exp(shape.exponent() - log_norm_ + moment * log_pivot_) * shape.factor;
  }

  /// What the fixed rule finds of the shape in a band, over the true integral. Nothing for a power law.
  [[nodiscard]] std::optional<expression> share_resolved(interval band) const {
    if (shape_.index) return std::nullopt;
    const expression t = placeholder(op::dummy, 0);
    const scaled_integral exact =
        quadrature(1.0, t + shape_.logarithm(t - log_pivot_), {{{{std::log(band.lo), std::log(band.hi)}}}, 1e-8});
    return exp(shape_integral({band}, 0).logarithm() - exact.logarithm());
  }

private:
  /// ∫ weight (E / E0)^moment exp(log_shape) dE.
  [[nodiscard]] factored shape_integral(weighting given, double moment) const {
    if (shape_.table) append(given.knots, shape_.table->knots());
    const energy_weight weight{given};
    for (const double end : {given.band.lo, given.band.hi}) demand_energy(end);
    if (shape_.index) return weight.of_power(moment - *shape_.index, log_pivot_);
    const auto integrand = [&](const expression& t) {
      return moment * (t - log_pivot_) + shape_.logarithm(t - log_pivot_);
    };
    return {shape_.kink ? weight.around_kink(*shape_.kink, integrand) : weight.by_rule(integrand)};
  }

  expression amplitude_;
  spectral_shape shape_;
  double log_pivot_;
  expression log_norm_ = 0.0;
};

} // namespace fusefit::detail
