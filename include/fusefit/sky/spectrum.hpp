// Photon spectra, dN/dE = amplitude * exp(formula in ln E).
#pragma once

#include <fusefit/model/detail/requirement.hpp>
#include <fusefit/sky/detail/energy_integral.hpp>

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {
struct spectrum_access;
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

class spectrum {
public:
  /// `log_shape` gives ln(dN/dE / k) from ln(E / pivot).
  spectrum(expression amplitude, std::function<expression(const expression&)> log_shape, const normalisation& scale)
      : spectrum(std::move(amplitude), std::move(log_shape), scale, std::nullopt) {}

  [[nodiscard]] const expression& amplitude() const { return amplitude_; }

  /// dN/dE.
  [[nodiscard]] expression operator()(const expression& energy) const { return at_log(log(energy)).value(); }

  /// ∫ dN/dE dE, as a function of the parameters: `result.propagate` gives its value and error.
  [[nodiscard]] expression photon_flux(double lo, double hi) const {
    return integral(detail::energy_weight{{lo, hi}}, 0);
  }

  /// ∫ E dN/dE dE.
  [[nodiscard]] expression energy_flux(double lo, double hi) const {
    return integral(detail::energy_weight{{lo, hi}}, 1);
  }

private:
  friend struct detail::spectrum_access;

  spectrum(expression amplitude, std::function<expression(const expression&)> log_shape, const normalisation& scale,
           std::optional<expression> index)
      : amplitude_(std::move(amplitude)), log_shape_(std::move(log_shape)), log_pivot_(std::log(scale.pivot)),
        index_(std::move(index)) {
    if (!std::isfinite(log_pivot_))
      throw model_error(detail::concat("a spectrum's pivot energy must be above 0, but is ", scale.pivot));
    if (!detail::observables_of(arguments()).empty())
      throw model_error("a spectrum can depend on parameters and the energy only");
    if (scale.band) log_norm_ = shape_integral(detail::energy_weight{*scale.band}, 0).logarithm();
  }

  [[nodiscard]] std::vector<expression> arguments() const {
    return {amplitude_, log_shape_(detail::placeholder(detail::op::dummy, 0))};
  }

  [[nodiscard]] detail::factored at_log(const expression& log_energy) const {
    return {amplitude_, {-log_norm_, log_shape_(log_energy - log_pivot_)}};
  }

  /// ∫ weight (E / E0)^moment exp(log_shape) dE.
  [[nodiscard]] detail::factored shape_integral(const detail::energy_weight& weight, double moment) const {
    if (index_) return weight.of_power(moment - *index_, log_pivot_);
    return {weight.by_rule([&](double t) { return moment * (t - log_pivot_) + log_shape_(t - log_pivot_); })};
  }

  /// ∫ weight E^moment dN/dE dE.
  [[nodiscard]] expression integral(const detail::energy_weight& weight, double moment) const {
    const detail::factored shape = shape_integral(weight, moment);
    return amplitude_ * exp(shape.exponent() - log_norm_ + moment * log_pivot_) * shape.factor;
  }

  expression amplitude_;
  std::function<expression(const expression&)> log_shape_;
  double log_pivot_;
  std::optional<expression> index_; ///< of a pure power law
  expression log_norm_ = 0.0;
};

} // namespace fusefit::sky

struct fusefit::detail::spectrum_access {
  static sky::spectrum power_law(const expression& amplitude, const expression& index,
                                 const sky::normalisation& scale) {
    return {amplitude, [=](const expression& t) { return -index * t; }, scale, index};
  }

  static std::vector<expression> arguments(const sky::spectrum& s) { return s.arguments(); }
  static factored at_log(const sky::spectrum& s, const expression& log_energy) { return s.at_log(log_energy); }
  static expression integral(const sky::spectrum& s, const energy_weight& weight) { return s.integral(weight, 0); }

  /// What the fixed rule finds of a spectrum's shape in a band, over the true integral. Nothing for a power law.
  static std::optional<expression> share_resolved(const sky::spectrum& s, interval band) {
    if (s.index_) return std::nullopt;
    const expression t = placeholder(op::dummy, 0);
    const scaled_integral exact =
        quadrature(1.0, t + s.log_shape_(t - s.log_pivot_), {{{{std::log(band.lo), std::log(band.hi)}}}, 1e-8});
    return exp(s.shape_integral(energy_weight{band}, 0).logarithm() - exact.logarithm());
  }
};

namespace fusefit::sky {

/// k (E / E0)^-index.
inline spectrum power_law(const expression& amplitude, const expression& index, const normalisation& scale) {
  return detail::spectrum_access::power_law(amplitude, index, scale);
}

/// k (E / E0)^-(alpha + beta ln(E / E0)).
inline spectrum log_parabola(const expression& amplitude, const expression& alpha, const expression& beta,
                             const normalisation& scale) {
  return {amplitude, [=](const expression& t) { return -alpha * t - beta * square(t); }, scale};
}

/// k (E / E0)^-index exp(-E / cutoff).
inline spectrum cutoff_power_law(const expression& amplitude, const expression& index, const expression& cutoff,
                                 const normalisation& scale) {
  const expression rate = select(cutoff > 0, scale.pivot / cutoff, detail::not_a_number);
  return {amplitude, [=](const expression& t) { return -index * t - rate * exp(t); }, scale};
}

} // namespace fusefit::sky
