// Photon spectra, dN/dE = amplitude * exp(formula in ln E).
#pragma once

#include <fusefit/model/requirement.hpp>
#include <fusefit/shapes/integrals.hpp>
#include <fusefit/sky/band.hpp>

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
      : amplitude_(std::move(amplitude)), log_shape_(std::move(log_shape)), log_pivot_(std::log(scale.pivot)) {
    if (!std::isfinite(log_pivot_))
      throw model_error(detail::concat("a spectrum's pivot energy must be above 0, but is ", scale.pivot));
    if (!detail::observables_of(arguments()).empty())
      throw model_error("a spectrum can depend on parameters and the energy only");
    if (scale.band) log_norm_ = log(shape_integral(detail::energy_rule(*scale.band)));
  }

  [[nodiscard]] const expression& amplitude() const { return amplitude_; }

  /// dN/dE.
  [[nodiscard]] expression operator()(const expression& energy) const { return at_log(log(energy)).value(); }

  /// ∫ dN/dE dE, as a function of the parameters: `result.propagate` gives its value and error.
  [[nodiscard]] expression photon_flux(double lo, double hi) const {
    return integral(detail::energy_rule({lo, hi}));
  }

  /// ∫ E dN/dE dE.
  [[nodiscard]] expression energy_flux(double lo, double hi) const {
    auto rule = detail::energy_rule({lo, hi});
    for (auto& [energy, weight] : rule) weight *= energy;
    return integral(rule);
  }

private:
  friend struct detail::spectrum_access;

  [[nodiscard]] std::vector<expression> arguments() const {
    return {amplitude_, log_shape_(detail::placeholder(detail::op::dummy, 0))};
  }

  [[nodiscard]] detail::factored at_log(const expression& log_energy) const {
    return {amplitude_, {-log_norm_, log_shape_(log_energy - log_pivot_)}};
  }

  [[nodiscard]] expression shape_integral(const std::vector<detail::quadrature_point>& rule) const {

    std::vector<expression> terms;
    terms.reserve(rule.size());
    for (const auto [energy, weight] : rule)
      terms.push_back(weight * exp(log_shape_(std::log(energy) - log_pivot_)));
    return detail::pairwise_sum(terms);
  }

  [[nodiscard]] expression integral(const std::vector<detail::quadrature_point>& rule) const {
    return amplitude_ * exp(-log_norm_) * shape_integral(rule);
  }

  expression amplitude_;
  std::function<expression(const expression&)> log_shape_;
  double log_pivot_;
  expression log_norm_ = 0.0;
};

/// k (E / E0)^-index.
inline spectrum power_law(const expression& amplitude, const expression& index, const normalisation& scale) {
  return {amplitude, [=](const expression& t) { return -index * t; }, scale};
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

struct fusefit::detail::spectrum_access {
  static std::vector<expression> arguments(const sky::spectrum& s) { return s.arguments(); }
  static factored at_log(const sky::spectrum& s, const expression& log_energy) { return s.at_log(log_energy); }
  static expression integral(const sky::spectrum& s, const std::vector<quadrature_point>& rule) {
    return s.integral(rule);
  }
};
