// The mathematics of a spectrum, dN/dE = amplitude * exp(log_shape(ln(E / E0)) - log_norm). The norm is 1, or the
// shape's integral over the band in which the amplitude is the flux.
#pragma once

#include <fusefit/sky/detail/energy_integral.hpp>
#include <fusefit/sky/spectrum.hpp>

#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

class spectrum_formula {
public:
  /// `index` is that of a pure power law, whose integrals then hold however steep it is.
  spectrum_formula(expression amplitude, std::function<expression(const expression&)> log_shape,
                   const sky::normalisation& scale, std::optional<expression> index)
      : amplitude_(std::move(amplitude)), log_shape_(std::move(log_shape)), log_pivot_(std::log(scale.pivot)),
        index_(std::move(index)) {
    if (!std::isfinite(log_pivot_))
      throw model_error(concat("a spectrum's pivot energy must be above 0, but is ", scale.pivot));
    if (!observables_of(arguments()).empty())
      throw model_error("a spectrum can depend on parameters and the energy only");
    if (scale.band) log_norm_ = shape_integral(energy_weight{*scale.band}, 0).logarithm();
  }

  [[nodiscard]] const expression& amplitude() const { return amplitude_; }

  /// Expressions that between them hold all its parameters.
  [[nodiscard]] std::vector<expression> arguments() const {
    return {amplitude_, log_shape_(placeholder(op::dummy, 0))};
  }

  /// dN/dE, given ln E.
  [[nodiscard]] factored at_log(const expression& log_energy) const {
    return {amplitude_, {-log_norm_, log_shape_(log_energy - log_pivot_)}};
  }

  /// ∫ weight E^moment dN/dE dE.
  [[nodiscard]] expression integral(const energy_weight& weight, double moment = 0) const {
    const factored shape = shape_integral(weight, moment);
    return amplitude_ * exp(shape.exponent() - log_norm_ + moment * log_pivot_) * shape.factor;
  }

  /// What the fixed rule finds of the shape in a band, over the true integral. Nothing for a power law.
  [[nodiscard]] std::optional<expression> share_resolved(interval band) const {
    if (index_) return std::nullopt;
    const expression t = placeholder(op::dummy, 0);
    const scaled_integral exact =
        quadrature(1.0, t + log_shape_(t - log_pivot_), {{{{std::log(band.lo), std::log(band.hi)}}}, 1e-8});
    return exp(shape_integral(energy_weight{band}, 0).logarithm() - exact.logarithm());
  }

private:
  /// ∫ weight (E / E0)^moment exp(log_shape) dE.
  [[nodiscard]] factored shape_integral(const energy_weight& weight, double moment) const {
    if (index_) return weight.of_power(moment - *index_, log_pivot_);
    return {weight.by_rule([&](double t) { return moment * (t - log_pivot_) + log_shape_(t - log_pivot_); })};
  }

  expression amplitude_;
  std::function<expression(const expression&)> log_shape_;
  double log_pivot_;
  std::optional<expression> index_; ///< of a pure power law
  expression log_norm_ = 0.0;
};

} // namespace fusefit::detail
